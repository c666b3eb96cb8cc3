//! Tells a client that has finished sending from one that has hung up.
//!
//! Both end their input, but the first waits for its reply and the second has cancelled its call. Only writing shows
//! the difference, as a socket that is closed answers with a reset. So we send the reply's first byte early: it is
//! the same in every reply.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{Interval, interval};

/// The `H` of `HTTP/1.1`.
const FIRST_BYTE: &[u8] = b"H";
/// How often we look for the reset. Not every system wakes us for it once the input has ended.
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// What the connection's requests and its socket tell each other.
#[derive(Default)]
pub struct Progress {
    /// A request has come, and its response has not begun.
    owes_response: AtomicBool,
    half_closed: Notify,
}

impl Progress {
    pub fn track<T>(self: Arc<Self>, response: impl Future<Output = T>) -> impl Future<Output = T> {
        self.owes_response.store(true, Ordering::Relaxed);
        async move {
            let response = response.await;
            self.owes_response.store(false, Ordering::Relaxed);
            response
        }
    }

    /// Ends when the client can send no further request. Its end of input is hidden, so the caller must close.
    pub async fn half_closed(&self) {
        self.half_closed.notified().await;
    }
}

pub struct HalfClosable {
    stream: TcpStream,
    progress: Arc<Progress>,
    /// False while the rest of an earlier response may wait to be written.
    is_flushed: bool,
    /// The next write starts with a byte that has been sent already.
    is_ahead: bool,
    /// Set once the input has ended before a response.
    looks: Option<Interval>,
}

impl HalfClosable {
    pub fn new(stream: TcpStream, progress: Arc<Progress>) -> Self {
        Self {
            stream,
            progress,
            is_flushed: true,
            is_ahead: false,
            looks: None,
        }
    }
}

impl AsyncRead for HalfClosable {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let this = &mut *self;
        if this.looks.is_none() {
            let filled = buffer.filled().len();
            ready!(Pin::new(&mut this.stream).poll_read(context, buffer))?;
            if buffer.filled().len() > filled || !this.progress.owes_response.load(Ordering::Relaxed) {
                return Poll::Ready(Ok(()));
            }
            this.is_ahead = this.is_flushed && this.stream.try_write(FIRST_BYTE).is_ok();
            this.progress.half_closed.notify_one();
        }
        let looks = this.looks.get_or_insert_with(|| interval(LOOK_EVERY));
        loop {
            if let Some(reset) = this.stream.take_error()? {
                return Poll::Ready(Err(reset));
            }
            ready!(looks.poll_tick(context));
        }
    }
}

impl AsyncWrite for HalfClosable {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.is_flushed = false;
        if std::mem::take(&mut self.is_ahead) {
            return Poll::Ready(Ok(FIRST_BYTE.len()));
        }
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.is_flushed = true;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
