//! Accepting connections, up to a limit, until told to stop.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, lookup_host};
use tokio::sync::{Semaphore, watch};

use super::connection::{self, Terms};
use super::routes::Routes;

/// The standard 128 would drop connections in a burst of page loads.
const BACKLOG: u32 = 4096;
/// Descriptors left for the database's connections and the like.
const SPARE_FILES: u64 = 64;

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: u32,
    pub request_time: Duration,
}

/// Raises the limit on open files, often just 1,024, and says how many connections it allows.
pub fn affordable(wanted: u32) -> u32 {
    let needed = u64::from(wanted) + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(needed).unwrap_or(needed).min(needed);
    allowed.saturating_sub(SPARE_FILES).max(1) as u32
}

pub async fn bind(address: &str) -> io::Result<TcpListener> {
    let address = lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Returns once `stopping` has fired and every connection has ended.
pub async fn serve(
    socket: TcpListener,
    routes: Routes,
    limits: Limits,
    mut stopping: watch::Receiver<()>,
) {
    let routes = Arc::new(routes);
    let slots = Arc::new(Semaphore::new(limits.connections as usize));
    loop {
        let next = async { (slots.clone().acquire_owned().await, socket.accept().await) };
        let (slot, accepted) = tokio::select! {
            next = next => next,
            _ = stopping.changed() => break,
        };
        match accepted {
            Ok((stream, peer)) => {
                let (routes, stopping) = (routes.clone(), stopping.clone());
                // Browsers keep idle connections open, which must not take every slot.
                let keep_alive = slots.available_permits() >= limits.connections as usize / 2;
                let terms = Terms { request_time: limits.request_time, keep_alive };
                tokio::spawn(async move {
                    connection::serve(stream, peer.ip(), &routes, terms, stopping).await;
                    drop(slot);
                });
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                // Out of file descriptors, most likely, which only time mends.
                eprintln!("footfall: cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
    drop(socket);
    _ = slots.acquire_many(limits.connections).await;
}
