//! Exclusive locks on files, which the system releases when the file is closed or its process dies.

use std::fs::{File, TryLockError};
use std::io;
use std::sync::mpsc;
use std::time::Duration;

/// Locks a file. If another process holds the lock for longer than `patience`, fails with `WouldBlock`.
pub(crate) fn lock_within(file: &File, patience: Duration) -> io::Result<()> {
    let busy = || io::Error::new(io::ErrorKind::WouldBlock, "another process keeps it locked");
    match file.try_lock() {
        Err(TryLockError::WouldBlock) if patience.is_zero() => Err(busy()),
        Err(TryLockError::WouldBlock) => {
            // `flock` has no timeout. A lock that comes too late goes with the thread's copy of the file.
            let (copy, (locked, outcome)) = (file.try_clone()?, mpsc::channel());
            std::thread::Builder::new().spawn(move || {
                let lock = copy.lock();
                drop(copy);
                locked.send(lock)
            })?;
            outcome.recv_timeout(patience).unwrap_or_else(|_| Err(busy()))
        }
        outcome => Ok(outcome?),
    }
}

/// Tries once a millisecond, so that no thread is left waiting. Returns whether the lock came in time.
pub(crate) fn poll(file: &File, wait_ms: u32) -> io::Result<bool> {
    for _ in 0..wait_ms {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok(false)
}
