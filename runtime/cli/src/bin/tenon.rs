//! The `tenon` program.

/// A call between plugins makes many small allocations, on which the C library's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Huge pages would double the heap, so the allocator asks for none. It also forbids them to the
    // process, which every command would inherit.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    tenon::main()
}
