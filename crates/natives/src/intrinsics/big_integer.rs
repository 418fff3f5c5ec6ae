//! `BigInteger`'s inner products, on 64-bit limbs where the library's bytecode has only 32.

use siphon_classfile::BasicType;
use siphon_jni::native;
use siphon_runtime::{Cx, Handle, Raw, Thrown};
use smallvec::{SmallVec, smallvec};

/// Least significant first. The library's magnitudes have the most significant `int` first.
type Limbs = SmallVec<[u64; 64]>;

fn limbs_of(magnitude: Raw<'_>, length: i32) -> Limbs {
    let pairs = magnitude.elements::<i32>()[..length as usize].rchunks(2);
    pairs.map(|pair| pair.iter().fold(0, |limb, &half| limb << 32 | u64::from(half as u32))).collect()
}

fn store(limbs: &[u64], magnitude: Raw<'_>, length: usize) {
    let halves: SmallVec<[i32; 128]> =
        (0..length).rev().map(|index| (limbs[index / 2] >> (index % 2 * 32)) as i32).collect();
    magnitude.set_elements(0, &halves);
}

/// Adds `x` times `factor` to the low limbs of `sum`, and returns the carry.
fn add_multiple(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(x).fold(0, |mut carry, (sum, x)| {
        (*sum, carry) = x.carrying_mul_add(factor, *sum, carry);
        carry
    })
}

fn product(x: &[u64], y: &[u64]) -> Limbs {
    let mut product: Limbs = smallvec![0; x.len() + y.len()];
    for (index, &factor) in y.iter().enumerate() {
        product[index + x.len()] = add_multiple(&mut product[index..], x, factor);
    }
    product
}

/// `value / 2^(64 n)` modulo the `n` limbs of `modulus`, whose lowest limb times `inverse` is -1.
fn montgomery_reduce(mut value: Limbs, modulus: &[u64], inverse: u64) -> Limbs {
    let mut overflow = false;
    for index in 0..modulus.len() {
        let factor = value[index].wrapping_mul(inverse);
        let carry = add_multiple(&mut value[index..], modulus, factor);
        let top = &mut value[index + modulus.len()];
        (*top, overflow) = top.carrying_add(carry, overflow);
    }
    let mut result = Limbs::from_slice(&value[modulus.len()..]);
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        overflow ^= result.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &other)| {
            (*limb, borrow) = limb.borrowing_sub(other, borrow);
            borrow
        });
    }
    result
}

#[native(static "java/math/BigInteger.implMultiplyToLen")]
fn multiply<'s>(
    cx: &mut Cx<'s>,
    x: Handle<'s>,
    x_length: i32,
    y: Handle<'s>,
    y_length: i32,
    z: Option<Handle<'s>>,
) -> Result<Handle<'s>, Thrown> {
    let length = x_length as usize + y_length as usize;
    let z = z
        .filter(|&z| cx.get(z).length() >= length)
        .map_or_else(|| cx.new_primitive_array(BasicType::Int, length), Ok)?;
    store(&product(&limbs_of(cx.get(x), x_length), &limbs_of(cx.get(y), y_length)), cx.get(z), length);
    Ok(z)
}

#[native(static "java/math/BigInteger.implSquareToLen")]
fn square<'s>(cx: &mut Cx<'s>, x: Handle<'s>, length: i32, z: Handle<'s>, _: i32) -> Result<Handle<'s>, Thrown> {
    multiply(cx, x, length, x, length, Some(z))
}

/// The library makes `length` even.
#[native(static "java/math/BigInteger.implMontgomeryMultiply")]
fn montgomery_multiply<'s>(
    cx: &mut Cx<'s>,
    a: Handle<'s>,
    b: Handle<'s>,
    modulus: Handle<'s>,
    length: i32,
    inverse: i64,
    result: Handle<'s>,
) -> Handle<'s> {
    let [a, b, modulus] = [a, b, modulus].map(|magnitude| limbs_of(cx.get(magnitude), length));
    store(&montgomery_reduce(product(&a, &b), &modulus, inverse as u64), cx.get(result), length as usize);
    result
}

#[native(static "java/math/BigInteger.implMontgomerySquare")]
fn montgomery_square<'s>(
    cx: &mut Cx<'s>,
    a: Handle<'s>,
    modulus: Handle<'s>,
    length: i32,
    inverse: i64,
    result: Handle<'s>,
) -> Handle<'s> {
    montgomery_multiply(cx, a, a, modulus, length, inverse, result)
}
