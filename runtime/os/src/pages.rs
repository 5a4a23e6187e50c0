//! The pages of this program's own file.

/// Unmaps the program's constant data, which includes the machine code of embedded plugins. Starting them
/// maps nearly all of it, and most is not read again. What is comes back from the page cache.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub fn unmap_constants() {
    unsafe extern "C" fn visit(program: *mut libc::dl_phdr_info, _: usize, _: *mut libc::c_void) -> i32 {
        // SAFETY: the C library lends a valid description.
        let (base, segments) = unsafe {
            let program = &*program;
            (program.dlpi_addr, std::slice::from_raw_parts(program.dlpi_phdr, program.dlpi_phnum.into()))
        };
        let page = rustix::param::page_size() as u64;
        for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags == libc::PF_R) {
            let start = (base + segment.p_vaddr).next_multiple_of(page);
            let length = (base + segment.p_vaddr + segment.p_filesz).saturating_sub(start) / page * page;
            // SAFETY: these pages are as the file has them, so they read the same afterwards.
            unsafe { libc::madvise(start as _, length as _, libc::MADV_DONTNEED) };
        }
        // The program comes first, and the libraries after it are small.
        1
    }
    // SAFETY: `visit` uses no data.
    unsafe { libc::dl_iterate_phdr(Some(visit), std::ptr::null_mut()) };
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
pub fn unmap_constants() {}
