//! The crate's private thread pool.
//!
//! Rayon's global pool hangs after `fork`, because the child inherits it without its threads.
//! This one is rebuilt when the process id changes. It serves one call at a time, and a call that
//! finds it taken works on its own thread, so callers never queue behind each other and never
//! multiply the thread count.

use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory;

/// The pool, and the id of the process that started it.
static SHARED: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// The pool, until the handle is dropped. `None` if it is taken or threads cannot be started.
pub(crate) fn borrow(threads: usize) -> Option<Arc<ThreadPool>> {
    let build = || {
        if !memory::has_room_for_threads(threads) {
            return None;
        }
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        builder.thread_name(|index| format!("clusterfit-{index}")).build().ok().map(Arc::new)
    };
    // Never wait: after a fork, the lock's holder may not exist.
    let Ok(mut shared) = SHARED.try_lock() else { return build() };
    let process = std::process::id();
    // Dropping a parent's pool would signal threads that are not there.
    std::mem::forget(shared.take_if(|(owner, _)| *owner != process));
    match &*shared {
        Some((_, pool)) if Arc::strong_count(pool) > 1 => None,
        Some((_, pool)) if pool.current_num_threads() == threads => Some(pool.clone()),
        _ => Some(shared.insert((process, build()?)).1.clone()),
    }
}
