//! Running deep recursion on a stack of a known size, whatever the caller's is.

use std::thread;

/// Runs `work` on a thread with a stack of `bytes`, and passes on its panic. Without threads, the caller's has to do.
pub fn with_stack<T: Send>(name: &str, bytes: usize, work: impl Fn() -> T + Sync) -> T {
    let mut result = None;
    run(name, bytes, &mut || result = Some(work()));
    result.unwrap_or_else(work)
}

/// Runs nothing if no thread can be started.
fn run(name: &str, bytes: usize, work: &mut (dyn FnMut() + Send)) {
    thread::scope(|scope| {
        let started = thread::Builder::new().name(name.to_owned()).stack_size(bytes).spawn_scoped(scope, work);
        if let Ok(Err(panic)) = started.map(|thread| thread.join()) {
            std::panic::resume_unwind(panic);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_runs_on_its_own_thread_or_else_on_the_callers() {
        let here = thread::current().id();
        assert_ne!(with_stack("test", 1 << 20, || thread::current().id()), here);
        // No system has room for this.
        assert_eq!(with_stack("test", 1 << 60, || thread::current().id()), here);
    }

    #[test]
    #[should_panic(expected = "from inside")]
    fn a_panic_reaches_the_caller() {
        with_stack("test", 1 << 20, || panic!("from inside"));
    }
}
