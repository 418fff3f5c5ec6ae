//! AES, its counter mode and GHASH, which together are nearly all the work of AES-GCM.

mod arch;

use std::cell::RefCell;

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use siphon_jni::native;
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Raw, Reference, Thrown, Value};

const BLOCK: usize = 16;
/// How many blocks of key stream are made at a time.
const BATCH: usize = 64;

static AES: KnownClass = KnownClass::new("com/sun/crypto/provider/AESCrypt");
static KEY: KnownField<Reference> = KnownField::new(&AES, "lastKey");
static ROUND_KEYS: KnownField<Reference> = KnownField::new(&AES, "K");
static FEEDBACK: KnownClass = KnownClass::new("com/sun/crypto/provider/FeedbackCipher");
static CIPHER: KnownField<Reference> = KnownField::new(&FEEDBACK, "embeddedCipher");
static COUNTER_MODE: KnownClass = KnownClass::new("com/sun/crypto/provider/CounterMode");
static COUNTER: KnownField<Reference> = KnownField::new(&COUNTER_MODE, "counter");
static KEY_STREAM: KnownField<Reference> = KnownField::new(&COUNTER_MODE, "encryptedCounter");
static USED: KnownField<i32> = KnownField::new(&COUNTER_MODE, "used");

enum Schedule {
    Short(Box<Aes128>),
    Medium(Box<Aes192>),
    Long(Box<Aes256>),
}

thread_local! {
    /// The last key that this thread used, expanded. The library's own expansion is in another form.
    static LAST: RefCell<Option<(Vec<u8>, Schedule)>> = const { RefCell::new(None) };
}

/// Encrypts or decrypts `blocks` with the key of an `AESCrypt`.
fn crypt(cipher: Raw<'_>, blocks: &mut [Block], encrypts: bool) {
    fn run(
        schedule: &(impl BlockCipherEncrypt<BlockSize = aes::cipher::consts::U16> + BlockCipherDecrypt),
        blocks: &mut [Block],
        encrypts: bool,
    ) {
        if encrypts { schedule.encrypt_blocks(blocks) } else { schedule.decrypt_blocks(blocks) }
    }
    let key = cipher.reference(&KEY).expect("a cipher in use has a key").elements::<u8>();
    let expand = || match key.len() {
        16 => Aes128::new_from_slice(key).map(|schedule| Schedule::Short(schedule.into())),
        24 => Aes192::new_from_slice(key).map(|schedule| Schedule::Medium(schedule.into())),
        _ => Aes256::new_from_slice(key).map(|schedule| Schedule::Long(schedule.into())),
    };
    // Takes as long wherever the keys differ.
    let is_same =
        |known: &[u8]| known.len() == key.len() && known.iter().zip(key).fold(0, |all, (a, b)| all | a ^ b) == 0;
    LAST.with_borrow_mut(|last| {
        last.take_if(|(known, _)| !is_same(known));
        match &last.get_or_insert_with(|| (key.to_vec(), expand().expect("the library checks a key's size"))).1 {
            Schedule::Short(schedule) => run(&**schedule, blocks, encrypts),
            Schedule::Medium(schedule) => run(&**schedule, blocks, encrypts),
            Schedule::Long(schedule) => run(&**schedule, blocks, encrypts),
        }
    })
}

fn block_at(bytes: Raw<'_>, offset: usize) -> [u8; BLOCK] {
    *bytes.elements()[offset..].first_chunk().expect("the library checks the bounds")
}

fn crypt_block(cx: &Cx, cipher: Handle, from: (Handle, i32), to: (Handle, i32), encrypts: bool) {
    let (cipher, mut block) = (cx.get(cipher), [Block::from(block_at(cx.get(from.0), from.1 as usize))]);
    let round_keys = cipher.reference(&ROUND_KEYS).expect("a cipher in use has a key").elements();
    match arch::crypt_block(round_keys, block[0].into(), encrypts) {
        Some(result) => block[0] = result.into(),
        None => crypt(cipher, &mut block, encrypts),
    }
    cx.get(to.0).set_elements(to.1 as usize, &block[0][..]);
}

#[native("com/sun/crypto/provider/AESCrypt.implEncryptBlock")]
fn encrypt_block(cx: &mut Cx, cipher: Handle, input: Handle, from: i32, output: Handle, to: i32) {
    crypt_block(cx, cipher, (input, from), (output, to), true)
}

#[native("com/sun/crypto/provider/AESCrypt.implDecryptBlock")]
fn decrypt_block(cx: &mut Cx, cipher: Handle, input: Handle, from: i32, output: Handle, to: i32) {
    crypt_block(cx, cipher, (input, from), (output, to), false)
}

/// Fills `stream` with the encryptions of successive counters, whatever the cipher.
fn key_stream(cx: &mut Cx, cipher: Handle, [counter, last]: [Handle; 2], stream: &mut [u8]) -> Result<(), Thrown> {
    let (size, class) = (cx.get(counter).length(), cx.get(cipher).class());
    let first = cx.get(counter).elements::<u8>().iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
    let set_counter = |cx: &Cx, ahead: usize| {
        cx.get(counter).set_elements(0, &first.wrapping_add(ahead as u128).to_be_bytes()[BLOCK - size..])
    };
    if AES.is_supertype_of(class) {
        let (blocks, _) = Block::slice_as_chunks_mut(stream);
        blocks.iter_mut().zip(0..).for_each(|(block, ahead)| *block = first.wrapping_add(ahead).to_be_bytes().into());
        crypt(cx.get(cipher), blocks, true);
        cx.get(last).set_elements(0, &stream[stream.len() - size..]);
    } else {
        let mut methods = class.ancestry().flat_map(|class| class.methods());
        let encrypt = methods.find(|method| method.name() == "encryptBlock").expect("a cipher encrypts blocks");
        for (ahead, block) in stream.chunks_mut(size).enumerate() {
            set_counter(cx, ahead);
            cx.invoke(encrypt, &[cipher.into(), counter.into(), Value::Int(0), last.into(), Value::Int(0)])?;
            block.copy_from_slice(cx.get(last).elements());
        }
    }
    set_counter(cx, stream.len() / size);
    Ok(())
}

#[native("com/sun/crypto/provider/CounterMode.implCrypt")]
fn crypt_by_counter(
    cx: &mut Cx,
    mode: Handle,
    input: Handle,
    from: i32,
    length: i32,
    output: Handle,
    to: i32,
) -> Result<i32, Thrown> {
    let field = |field| cx.root(cx.get(mode).reference(field).expect("a mode in use has its state"));
    let [cipher, counter, last] = [&CIPHER, &COUNTER, &KEY_STREAM].map(field);
    let (size, mut used) = (cx.get(counter).length(), cx.get(mode).get(&USED) as usize);
    let (mut stream, mut done) = ([0; BATCH * BLOCK], 0);
    while done < length as usize {
        let count = (length as usize - done).min(if used < size { size - used } else { stream.len() });
        if used < size {
            stream[..count].copy_from_slice(&cx.get(last).elements()[used..][..count]);
            used += count;
        } else {
            key_stream(cx, cipher, [counter, last], &mut stream[..count.next_multiple_of(size)])?;
            used = (count - 1) % size + 1;
        }
        let text = &cx.get(input).elements::<u8>()[from as usize + done..][..count];
        stream.iter_mut().zip(text).for_each(|(key, byte)| *key ^= byte);
        cx.get(output).set_elements(to as usize + done, &stream[..count]);
        done += count;
    }
    cx.get(mode).set(&USED, used as i32);
    Ok(length)
}

#[native(static "com/sun/crypto/provider/GHASH.processBlocks")]
fn hash_blocks(cx: &mut Cx, data: Handle, offset: i32, count: i32, state: Handle, subkey: Handle) {
    let number = |halves: Handle| {
        cx.get(halves).elements::<i64>()[..2].iter().fold(0, |all, &half| all << 64 | u128::from(half as u64))
    };
    let data = &cx.get(data).elements::<u8>()[offset as usize..][..BLOCK * count as usize];
    let Some((first, rest)) = data.split_first_chunk() else { return };
    // The hash starts from zero, so the state so far goes in with the first block.
    let mut hash = GHash::new(&number(subkey).to_be_bytes().into());
    hash.update(&[(number(state) ^ u128::from_be_bytes(*first)).to_be_bytes().into()]);
    hash.update_padded(rest);
    let result = u128::from_be_bytes(hash.finalize().into());
    cx.get(state).set_elements(0, &[(result >> 64) as i64, result as i64]);
}
