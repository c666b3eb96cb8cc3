//! The one window. Closing it destroys the webview, and showing it builds a new one.

use tauri::window::Color;
use tauri::{AppHandle, Emitter, Manager, Theme, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder};

const LABEL: &str = "main";
/// The page's backgrounds, so that nothing flashes while it loads.
const LIGHT: Color = Color(0xf6, 0xf6, 0xf7, 0xff);
const DARK: Color = Color(0x1b, 0x1c, 0x1f, 0xff);

pub fn current(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window(LABEL)
}

/// Whether the user can be expected to see what the window shows.
pub fn is_in_front(app: &AppHandle) -> bool {
    current(app).is_some_and(|window| window.is_focused().unwrap_or(false))
}

/// `open` for event handlers, in which building a window would deadlock on Windows.
pub fn show(app: &AppHandle, view: Option<&'static str>) {
    let app = app.clone();
    std::thread::spawn(move || {
        if let Err(error) = open(&app, view) {
            tracing::warn!("cannot open the window: {error}");
        }
    });
}

/// Raises the window, at `view` if one is given.
pub fn open(app: &AppHandle, view: Option<&str>) -> tauri::Result<()> {
    let window = match current(app) {
        Some(window) => {
            if let Some(view) = view {
                window.emit("navigate", view)?;
            }
            window
        }
        None => build(app, view)?,
    };
    window.unminimize()?;
    window.show()?;
    window.set_focus()
}

fn build(app: &AppHandle, view: Option<&str>) -> tauri::Result<WebviewWindow> {
    let page = view.map_or("index.html".into(), |view| format!("index.html#/{view}"));
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::App(page.into()))
        .title(crate::NAME)
        .inner_size(1180.0, 760.0)
        .min_inner_size(900.0, 600.0)
        .visible(false)
        .on_navigation(may_open)
        .build()?;
    window.set_background_color(Some(if window.theme()? == Theme::Dark { DARK } else { LIGHT }))?;
    Ok(window)
}

fn may_open(url: &Url) -> bool {
    let is_ours = is_our_page(url);
    if !is_ours {
        tracing::warn!("the window refused to open {}", url.origin().ascii_serialization());
    }
    is_ours
}

fn is_our_page(url: &Url) -> bool {
    if cfg!(windows) {
        url.host_str() == Some("tauri.localhost")
    } else {
        url.scheme() == "tauri"
    }
}
