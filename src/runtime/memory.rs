//! Allocation that returns an error where `Vec` would abort the process.
//!
//! Every buffer that grows with the number of rows comes from here.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use crate::{Error, Real, Result};

/// Buffers must leave this much free, for the small allocations that cannot report failure.
const HEADROOM: usize = 8 << 20;
/// A thread makes sure of that after each so many bytes.
const PROBE_INTERVAL: usize = 1 << 20;
/// The usual stack of a thread.
const STACK: usize = 8 << 20;
/// The allocator may serve a smaller request from addresses that it has set aside, which a new
/// thread cannot use. This is the most that glibc sets aside at once.
const ARENA: usize = 64 << 20;
pub(crate) const CACHE_LINE: usize = 64;

thread_local! {
    static UNPROBED: Cell<usize> = const { Cell::new(0) };
}

/// An empty vector with room for `capacity` items.
pub(crate) fn reserved<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let granted = items.try_reserve_exact(capacity).ok();
    with_headroom(granted.map(|()| items), capacity.saturating_mul(size_of::<T>()))
}

/// Large ones come as untouched pages, whose faults then fall to the threads that fill them.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    with_headroom(
        bytemuck::allocation::try_zeroed_vec(length).ok(),
        length.saturating_mul(size_of::<T>()),
    )
}

pub(crate) fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    let mut items = reserved(length)?;
    items.resize(length, value);
    Ok(items)
}

pub(super) fn with_headroom<B>(items: Option<B>, bytes: usize) -> Result<B> {
    let items = items.ok_or(Error::OutOfMemory(bytes))?;
    if UNPROBED.replace((UNPROBED.get() + bytes) % PROBE_INTERVAL) + bytes >= PROBE_INTERVAL {
        return is_free(HEADROOM).then_some(items).ok_or(Error::OutOfMemory(bytes));
    }
    Ok(items)
}

/// A thread that gets its stack, but nothing more, aborts the process as it starts.
pub(crate) fn has_room_for_threads(count: usize) -> bool {
    is_free(count.saturating_mul(STACK).saturating_add(ARENA))
}

fn is_free(bytes: usize) -> bool {
    let mut spare = Vec::<u8>::new();
    let is_granted = spare.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(&spare);
    is_granted
}

/// Collects an iterator that knows an upper bound of its length.
pub(crate) fn collect<T>(source: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let source = source.into_iter();
    let (least, most) = source.size_hint();
    let mut items = reserved(most.unwrap_or(least))?;
    items.extend(source);
    Ok(items)
}

/// Appends to a list whose final length is not known.
#[inline(always)]
pub(crate) fn push<T: Copy>(items: &mut Vec<T>, item: T) -> Result<()> {
    make_room(items, 1)?;
    items.push(item);
    Ok(())
}

/// Makes sure that `count` more items can be appended without allocating.
#[inline(always)]
pub(crate) fn make_room<T>(items: &mut Vec<T>, count: usize) -> Result<()> {
    if items.capacity() - items.len() < count {
        let mut larger = reserved((items.len() + count).max(2 * items.len()).max(16))?;
        larger.append(items);
        *items = larger;
    }
    Ok(())
}

/// Floats that start on a cache line, so that no vector load straddles two.
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Real> Aligned<T> {
    pub fn zeroed(length: usize) -> Result<Self> {
        let slack = CACHE_LINE / size_of::<T>();
        let mut values = zeroed::<T>(length.saturating_add(slack))?;
        let start = values.as_ptr().align_offset(CACHE_LINE).min(slack);
        values.truncate(start + length);
        Ok(Self { values, start })
    }

    pub fn filled(length: usize, value: T) -> Result<Self> {
        let mut buffer = Self::zeroed(length)?;
        buffer.fill(value);
        Ok(buffer)
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::zeroed(self.len())?;
        copy.copy_from_slice(self);
        Ok(copy)
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..]
    }
}

/// Asks for a value that is needed soon. The processor cannot foresee the jumps between rows, and
/// without this it reads a large matrix at half the speed. A position out of range does no harm.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch<T>(values: &[T], position: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
            hint(sse2, values.as_ptr().wrapping_add(position).cast());
        }
    }
}

/// Asks for a whole row.
#[inline(always)]
pub(crate) fn prefetch_all<T>(values: &[T]) {
    for position in (0..values.len()).step_by(CACHE_LINE / size_of::<T>()) {
        prefetch(values, position);
    }
    // A row that starts within a line ends in one more.
    prefetch(values, values.len().saturating_sub(1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert_eq!(filled(usize::MAX, 0.0).err(), Some(Error::OutOfMemory(usize::MAX)));
    }

    #[test]
    fn aligned_buffers_start_on_a_cache_line() {
        let buffer = Aligned::filled(5, 1.0_f32).unwrap();
        assert_eq!((buffer.as_ptr() as usize % CACHE_LINE, &*buffer), (0, &[1.0; 5][..]));
    }
}
