//! The process's own memory.

/// Makes large blocks go back to the system when they are freed. By default glibc stops doing so once it
/// has seen one, and each thread that reads a component then keeps several megabytes for good.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for setting in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: it takes plain numbers, and locks what it changes.
        unsafe { libc::mallopt(setting, 1 << 20) };
    }
}
