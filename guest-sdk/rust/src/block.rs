//! Frees the memory in which an export's parameters arrived. `build.rs` says why.

use std::alloc::{Layout, dealloc};

/// Its address, size and alignment.
pub(crate) struct Block(pub *mut u8, pub usize, pub usize);

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the host got it from `cabi_realloc` with this layout, and its call has ended.
        unsafe { dealloc(self.0, Layout::from_size_align_unchecked(self.1, self.2)) }
    }
}
