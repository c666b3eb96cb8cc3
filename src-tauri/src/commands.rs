//! What the page can call.

use std::fmt::Display;
use std::path::PathBuf;

use af_control::Request;
use af_control::api::{Answer, Failure, FailureKind};
use serde_json::Value;
use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;

use crate::control;

#[tauri::command]
pub async fn call(app: AppHandle, request: Request) -> Result<Value, Failure> {
    blocking(move || control(&app).call(request)).await
}

/// The only way to answer an approval.
#[tauri::command]
pub async fn answer(app: AppHandle, id: u64, choice: Answer) -> Result<(), Failure> {
    blocking(move || control(&app).answer(id, choice)).await
}

#[tauri::command]
pub async fn pick_folder(app: AppHandle) -> Result<Option<PathBuf>, Failure> {
    blocking(move || {
        app.dialog()
            .file()
            .blocking_pick_folder()
            .map(|path| path.into_path())
            .transpose()
            .map_err(failed)
    })
    .await
}

/// Writes `text` where the user chooses; the page only suggests a name. False if the user cancels.
#[tauri::command]
pub async fn save_file(app: AppHandle, name: String, text: String) -> Result<bool, Failure> {
    blocking(move || {
        let Some(path) = app.dialog().file().set_file_name(name).blocking_save_file() else {
            return Ok(false);
        };
        af_control::store::write_atomic(&path.into_path().map_err(failed)?, text.as_bytes()).map_err(failed)?;
        Ok(true)
    })
    .await
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tauri::async_runtime::spawn_blocking(work).await.map_err(failed)?
}

pub fn failed(cause: impl Display) -> Failure {
    Failure {
        kind: FailureKind::Failed,
        message: cause.to_string(),
    }
}
