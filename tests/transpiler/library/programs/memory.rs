use core::any::TypeId;
use core::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use core::mem::{self, ManuallyDrop, MaybeUninit};
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicBool, AtomicI8, AtomicI64, AtomicU16, AtomicU32, Ordering::*, fence};

/// Logs its number when it is dropped.
#[derive(Clone)]
struct Noisy<'a>(u64, &'a Cell<u64>);

impl Drop for Noisy<'_> {
    fn drop(&mut self) { self.1.set(self.1.get().wrapping_mul(10).wrapping_add(self.0)) }
}

fn drops(o: &mut [u64]) {
    let log = Cell::new(0);
    let three = || [Noisy(1, &log), Noisy(2, &log), Noisy(3, &log)];
    see!(o, three().into_iter().nth(1).map(|n| n.0), log.take());
    see!(o, three().map(|n| n.0), log.take());
    see!(o, three().into_iter().rev().skip(1).count(), log.take());
    let mut items = three();
    items.swap(0, 2);
    items.sort_by_key(|n| n.0 % 2);
    see!(o, log.take(), mem::replace(&mut items[0], Noisy(4, &log)).0, log.take());
    items.fill(Noisy(5, &log));
    drop(items);
    mem::forget(Noisy(6, &log));
    let mut kept = ManuallyDrop::new(Noisy(7, &log));
    see!(o, log.take(), kept.0, unsafe { ManuallyDrop::drop(&mut kept) }, log.take());
    see!(o, Some(Noisy(1, &log)).or(Some(Noisy(2, &log))).filter(|_| false).is_none(), log.take());
    see!(o, mem::needs_drop::<Noisy>(), mem::needs_drop::<ManuallyDrop<Noisy>>());
}

unsafe fn pointers(o: &mut [u64], n: u64) {
    let mut words = [n, n * 3, n << 40, !n, 5, 6];
    let p = words.as_mut_ptr();
    see!(o, p.add(2).read(), *p.add(3).sub(1).offset(-1), p.add(4).offset_from(p), p.is_null());
    see!(o, p.byte_add(13).read_unaligned(), p.add(1).read_volatile(), p.add(1).replace(9));
    p.cast::<u32>().byte_add(3).write_unaligned(0xdead_beef);
    p.add(4).write_volatile(n);
    ptr::copy(p, p.add(1), 3);
    p.add(2).copy_to(p.add(1), 2);
    ptr::swap(p, p.add(5));
    p.add(3).write_bytes(0xab, 1);
    see!(o, &*ptr::slice_from_raw_parts(p, 6), p.add(1).cast::<u8>().add(3).align_offset(8));
    see!(o, p.cast::<[u8; 3]>().add(1).align_offset(8), p.as_ref(), ptr::null::<u8>().as_ref());
    see!(o, p < p.add(1), ptr::eq(p, p), ptr::eq(&words[..1], &words[..2]));
    let q = NonNull::from(&mut words[0]);
    see!(o, q.read(), NonNull::new(ptr::null_mut::<u8>()).is_none());
    see!(o, size_of::<Option<NonNull<u8>>>());
    let mut room = [MaybeUninit::<u16>::uninit(); 2];
    room[0].write(n as u16);
    room[1] = MaybeUninit::zeroed();
    see!(o, room.map(|slot| slot.assume_init()), mem::transmute_copy::<u64, [u8; 3]>(&words[1]));
}

fn cells(o: &mut [u64], n: u64) {
    let (a, b) = (Cell::new(n), Cell::new(2));
    a.update(|x| x + 1);
    a.swap(&b);
    see!(o, a.replace(8), b.take(), a == b, a.into_inner(), UnsafeCell::new(n).into_inner());
    let mut values = [1, 2, n];
    let shared = Cell::from_mut(&mut values[..]).as_slice_of_cells();
    shared.windows(2).for_each(|pair| pair[1].set(pair[0].get() + pair[1].get()));
    let (checked, once) = (RefCell::new(values), OnceCell::new());
    checked.borrow_mut()[0] = 7;
    let reader = checked.borrow();
    see!(o, *reader, checked.try_borrow().is_ok(), checked.try_borrow_mut().is_ok());
    drop(reader);
    see!(o, checked.take(), *once.get_or_init(|| n), once.set(1), once.get());
    see!(o, TypeId::of::<u64>() == TypeId::of::<usize>(), TypeId::of::<u8>() == TypeId::of::<u8>());
    see!(o, mem::discriminant(&Some(1)) == mem::discriminant(&n.checked_sub(3).map(|_| 2)));
    see!(o, mem::align_of_val(&values[..]), mem::size_of_val(&values[1..]), mem::take(&mut values));
}

macro_rules! exercise {
    ($a:expr, $n:expr) => {[
        $a.fetch_add($n, Relaxed), $a.fetch_sub(100, AcqRel), $a.fetch_min($n, SeqCst),
        $a.fetch_max(20, Relaxed), $a.fetch_nand(6, Relaxed), $a.fetch_and(!8, Release),
        $a.fetch_or(3, Acquire), $a.fetch_xor($n, Relaxed), $a.swap(4, Relaxed),
        $a.compare_exchange(3, 9, SeqCst, Relaxed).unwrap_err(),
        $a.compare_exchange(4, 9, Release, Acquire).unwrap(),
        $a.fetch_update(Relaxed, Relaxed, |x| Some(x * 2)).unwrap(), $a.load(Acquire),
    ]};
}

static BYTES: [AtomicI8; 3] = [AtomicI8::new(1), AtomicI8::new(2), AtomicI8::new(3)];
static FLAG: AtomicBool = AtomicBool::new(false);

fn atomics(o: &mut [u64], n: u64) {
    see!(o, exercise!(BYTES[1], n as i8), BYTES[0].load(Relaxed), BYTES[2].load(Relaxed));
    let (short, word, long) = (AtomicU16::new(7), AtomicU32::default(), AtomicI64::from(-4));
    see!(o, exercise!(short, n as u16), exercise!(word, n as u32), exercise!(long, n as i64));
    fence(SeqCst);
    FLAG.store(n > 1, Release);
    see!(o, FLAG.fetch_nand(true, Relaxed), FLAG.fetch_or(true, Relaxed), FLAG.fetch_not(Relaxed));
    see!(o, FLAG.compare_exchange(false, true, Relaxed, Relaxed), word.into_inner());
}

pub fn run(input: &[u64], o: &mut [u64]) {
    drops(o);
    #[repr(C)]
    struct Inner(u8, u32);
    #[repr(C)]
    struct Outer { tag: u16, inner: Inner, rest: [u64; 40] }
    const REST: usize = mem::offset_of!(Outer, rest);
    see!(o, mem::offset_of!(Outer, tag), mem::offset_of!(Outer, inner.1), REST);
    for &n in &input[..5] {
        unsafe { pointers(o, n) };
        cells(o, n);
        atomics(o, n);
    }
}
