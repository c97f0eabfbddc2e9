//! One client's connection. Every route gets its request whole, of bounded size and within a
//! bounded time, so none has to guard against slow or large ones.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use axum::body::HttpBody;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::watch;

use super::collector::{Peer, Reply};
use super::routes::Routes;

const LARGEST_BODY: usize = 64 * 1024;
/// The request line and headers: room for a pixel's URL, which holds two others.
const LARGEST_HEAD: usize = 64 * 1024;
/// Longer than the 60 seconds of nginx and of most load balancers, so that the proxy closes
/// first and never sends a beacon into a closing connection.
const LONGEST_IDLE: Duration = Duration::from_secs(75);

pub struct Terms {
    /// For a request to arrive whole.
    pub request_time: Duration,
    pub keep_alive: bool,
}

#[derive(Clone, Copy)]
enum Phase {
    /// Sending an answer, or waiting for the next request.
    Idle(Instant),
    Receiving(Instant),
    Handling,
}

/// Cheaper than a timer for each request: the connection looks at this now and then.
struct Progress(Mutex<Phase>);

impl Progress {
    fn get(&self) -> Phase {
        *self.0.lock().expect("no holder panics")
    }

    fn set(&self, phase: Phase) {
        *self.0.lock().expect("no holder panics") = phase;
    }

    fn begin_receiving(&self) {
        if let Phase::Idle(_) = self.get() {
            self.set(Phase::Receiving(Instant::now()));
        }
    }

    /// How long until the next look, or `None` if the client's time is up.
    fn time_left(&self, request_time: Duration) -> Option<Duration> {
        let left = match self.get() {
            Phase::Idle(since) => LONGEST_IDLE.checked_sub(since.elapsed())?,
            Phase::Receiving(since) => request_time.checked_sub(since.elapsed())?,
            Phase::Handling => request_time,
        };
        Some(left.min(request_time))
    }
}

pub async fn serve(
    stream: TcpStream,
    peer: IpAddr,
    routes: &Routes,
    Terms { request_time, keep_alive }: Terms,
    mut stopping: watch::Receiver<()>,
) {
    _ = stream.set_nodelay(true);
    let progress = &Progress(Mutex::new(Phase::Receiving(Instant::now())));
    let service = service_fn(|request| async move {
        let response = answer(request, Peer(peer.to_canonical()), routes, progress).await;
        progress.set(Phase::Idle(Instant::now()));
        Ok::<_, Infallible>(response)
    });
    // With half_close, a beacon counts even if its page has gone before the answer.
    let mut connection = pin!(
        http1::Builder::new()
            .half_close(true)
            .keep_alive(keep_alive)
            .max_buf_size(LARGEST_HEAD)
            .serve_connection(TokioIo::new(Watched { stream, progress }), service)
    );
    let mut overdue = pin!(async {
        while let Some(left) = progress.time_left(request_time) {
            tokio::time::sleep(left).await;
        }
    });
    // Errors here are the client's, and hyper has answered them where it could.
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = &mut overdue => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    tokio::select! {
        _ = connection => {}
        () = overdue => {}
    }
}

async fn answer(
    request: Request<Incoming>,
    peer: Peer,
    routes: &Routes,
    progress: &Progress,
) -> Response {
    // A pipelined request was read together with the one before it.
    progress.begin_receiving();
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > LARGEST_BODY as u64 {
        return Reply::TOO_LARGE.into_response();
    }
    let body = match Limited::new(body, LARGEST_BODY).collect().await {
        Ok(body) => body.to_bytes(),
        Err(error) if error.is::<LengthLimitError>() => return Reply::TOO_LARGE.into_response(),
        Err(_) => return Reply::INCOMPLETE.into_response(),
    };
    progress.set(Phase::Handling);
    routes.answer(head, body, peer).await
}

/// A socket that notes when a request begins to arrive.
struct Watched<'a> {
    stream: TcpStream,
    progress: &'a Progress,
}

impl AsyncRead for Watched<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let polled = Pin::new(&mut self.stream).poll_read(context, buffer);
        if polled.is_ready() {
            self.progress.begin_receiving();
        }
        polled
    }
}

impl AsyncWrite for Watched<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
