//! Large zeroed arrays on huge pages, and prefetching. All of the project's `unsafe` is here.
#![allow(unsafe_code)]

use crate::budget::Stop;
use bytemuck::Pod;
use memmap2::MmapMut;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

const HUGE_PAGE: usize = 2 << 20;

/// An array in a memory map of its own.
pub struct Pages<T> {
    map: MmapMut,
    /// The part of the map that holds the elements. For a large array it starts on a huge page.
    bytes: std::ops::Range<usize>,
    element: PhantomData<T>,
}

impl<T: Pod> Pages<T> {
    pub fn zeroed(len: usize) -> Result<Self, Stop> {
        let size = len.checked_mul(size_of::<T>()).ok_or(Stop::Memory)?;
        let is_large = size >= HUGE_PAGE;
        let room_to_align = if is_large { HUGE_PAGE } else { 0 };
        let map = MmapMut::map_anon(size.max(1).saturating_add(room_to_align)).map_err(|_| Stop::Memory)?;
        #[cfg(target_os = "linux")]
        if is_large {
            // Only advice: without huge pages the table is slower, not wrong.
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        let start = if is_large { map.as_ptr().align_offset(HUGE_PAGE) } else { 0 };
        Ok(Pages { map, bytes: start..start + size, element: PhantomData })
    }

    /// Hands out the elements piece by piece, and gives each piece back to the system once it is read,
    /// so that moving to a larger table does not need room for both. `read` is also told the index of the piece's
    /// first element.
    pub fn drain<E>(self, mut read: impl FnMut(usize, &[T]) -> Result<(), E>) -> Result<(), E> {
        let piece_len = HUGE_PAGE / size_of::<T>();
        for first in (0..self.len()).step_by(piece_len) {
            read(first, &self[first..self.len().min(first + piece_len)])?;
            #[cfg(unix)]
            if first + piece_len <= self.len() {
                let offset = self.bytes.start + first * size_of::<T>();
                // SAFETY: we own the map, the borrow of this piece has ended, and it is never read again.
                let _ =
                    unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, offset, HUGE_PAGE) };
            }
        }
        Ok(())
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[self.bytes.clone()])
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[self.bytes.clone()])
    }
}

/// Asks the processor to fetch an element into its cache. The index may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    let _address = slice.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}
