//! What the VM assumes of the class library, and where its versions differ.

use std::path::PathBuf;

use siphon_classfile::BasicType;
use siphon_method_area::{GROUP_FIELD, InjectedField};

use crate::{KnownClass, KnownField, Primitive, Raw, Reference, vm};

/// The installed JDK whose class library runs.
#[derive(Clone, Debug)]
pub struct Jdk {
    pub home: PathBuf,
    /// The feature release, such as 17.
    pub version: u32,
}

impl Jdk {
    pub fn class_file_version(&self) -> u16 {
        self.version as u16 + 44
    }

    /// Virtual threads came with a `Thread` whose platform state lives in a separate holder.
    pub fn has_virtual_threads(&self) -> bool {
        self.version >= 21
    }

    /// Whether a virtual thread may leave its carrier while it holds a monitor, or blocks on one.
    pub fn monitors_release_carriers(&self) -> bool {
        self.version >= 24
    }

    /// Whether `Class` declares `modifiers`, `primitive`, `signers` and `protectionDomain` itself.
    pub fn mirrors_describe_themselves(&self) -> bool {
        self.version >= 25
    }

    /// Whether the upcalls that run bootstrap methods take a constant pool index.
    pub fn bootstrap_upcalls_take_index(&self) -> bool {
        self.version < 21
    }

    /// Whether a `NoSuchFieldError` gives the class and type as well as the name.
    pub fn describes_missing_fields(&self) -> bool {
        self.version >= 21
    }

    /// Whether `invokespecial` is held to direct superinterfaces by what it names, rather than by its constant's tag.
    pub fn checks_special_targets(&self) -> bool {
        self.version >= 25
    }

    /// The fields that the VM adds to a boot class for its own use.
    pub(crate) fn injected_fields(&self, class: &[u8]) -> &'static [InjectedField] {
        use BasicType::{Int, Long, Reference};
        match class {
            b"java/lang/Class" if self.mirrors_describe_themselves() => &[("vmclass", Int), (GROUP_FIELD, Int)],
            b"java/lang/Class" => {
                &[("vmclass", Int), (GROUP_FIELD, Int), ("protectionDomain", Reference), ("signers", Reference)]
            }
            b"java/lang/ClassLoader" => &[("vmloader", Long), (GROUP_FIELD, Int)],
            b"java/lang/Module" => &[("vmmodule", Long)],
            b"java/lang/invoke/MemberName" | b"java/lang/invoke/ResolvedMethodName" => &[("vmtarget", Int)],
            b"jdk/internal/vm/StackChunk" => &[
                ("vmwords", Reference),
                ("vmreferences", Reference),
                ("vmresume", Long),
                ("vmlocks", Int),
                ("vmdepth", Int),
            ],
            b"java/lang/VirtualThread" => &[("vmmonitor", Reference)],
            b"jdk/internal/vm/Continuation" => &[("vmpins", Int)],
            _ => &[],
        }
    }
}

/// The methods of a boot class that the VM implements natively, in place of their bytecode. The descriptors are here
/// so that a method which an update of the JDK has changed keeps its bytecode.
pub fn substituted_methods(class: &[u8]) -> &'static [&'static str] {
    match class {
        b"sun/security/provider/DigestBase" => &["implCompressMultiBlock0([BII)I"],
        b"sun/security/provider/MD5"
        | b"sun/security/provider/SHA"
        | b"sun/security/provider/SHA2"
        | b"sun/security/provider/SHA5" => &["implCompress0([BI)V"],
        b"com/sun/crypto/provider/AESCrypt" => &["implEncryptBlock([BI[BI)V", "implDecryptBlock([BI[BI)V"],
        b"com/sun/crypto/provider/ElectronicCodeBook" => &["implECBEncrypt([BII[BI)I", "implECBDecrypt([BII[BI)I"],
        b"com/sun/crypto/provider/CipherBlockChaining" => &["implEncrypt([BII[BI)I", "implDecrypt([BII[BI)I"],
        b"com/sun/crypto/provider/CounterMode" => &["implCrypt([BII[BI)I"],
        b"com/sun/crypto/provider/GHASH" => &["processBlocks([BII[J[J)V"],
        b"java/lang/Math" => &["pow(DD)D"],
        b"java/util/Base64$Encoder" => &["encodeBlock([BII[BIZ)V"],
        b"java/util/Base64$Decoder" => &["decodeBlock([BII[BIZZ)I"],
        b"java/util/zip/CRC32C" => &["updateBytes(I[BII)I", "updateDirectByteBuffer(IJII)I"],
        b"java/math/BigInteger" => &[
            "implMultiplyToLen([II[II[I)[I",
            "implSquareToLen([II[II)[I",
            "implMontgomeryMultiply([I[I[IIJ[I)[I",
            "implMontgomerySquare([I[IIJ[I)[I",
        ],
        _ => &[],
    }
}

pub static OBJECT: KnownClass = KnownClass::new("java/lang/Object");
pub static CLASS: KnownClass = KnownClass::new("java/lang/Class");
pub static STRING: KnownClass = KnownClass::new("java/lang/String");
pub static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");
pub static SERIALIZABLE: KnownClass = KnownClass::new("java/io/Serializable");
pub static CLASS_LOADER: KnownClass = KnownClass::new("java/lang/ClassLoader");
pub static MODULE: KnownClass = KnownClass::new("java/lang/Module");
pub static THREAD: KnownClass = KnownClass::new("java/lang/Thread");
pub static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
pub static REFERENCE: KnownClass = KnownClass::new("java/lang/ref/Reference");
pub static SOFT_REFERENCE: KnownClass = KnownClass::new("java/lang/ref/SoftReference");
pub static METHOD_HANDLE: KnownClass = KnownClass::new("java/lang/invoke/MethodHandle");
pub static METHOD_TYPE: KnownClass = KnownClass::new("java/lang/invoke/MethodType");
pub static METHOD_HANDLE_NATIVES: KnownClass = KnownClass::new("java/lang/invoke/MethodHandleNatives");
pub static LAMBDA_FORM: KnownClass = KnownClass::new("java/lang/invoke/LambdaForm");
pub static MEMBER_NAME: KnownClass = KnownClass::new("java/lang/invoke/MemberName");
pub static CONTINUATION: KnownClass = KnownClass::new("jdk/internal/vm/Continuation");
static THREAD_FIELD_HOLDER: KnownClass = KnownClass::new("java/lang/Thread$FieldHolder");

pub static STRING_VALUE: KnownField<Reference> = KnownField::new(&STRING, "value");
pub static STRING_CODER: KnownField<i8> = KnownField::new(&STRING, "coder");
pub static THREAD_NAME: KnownField<Reference> = KnownField::new(&THREAD, "name");
/// The address of the class that a `Class` object stands for.
pub static CLASS_VMCLASS: KnownField<i32> = KnownField::new(&CLASS, "vmclass");
pub static CLASS_PROTECTION_DOMAIN: KnownField<Reference> = KnownField::new(&CLASS, "protectionDomain");
pub static CLASS_MODULE: KnownField<Reference> = KnownField::new(&CLASS, "module");
pub static REFERENCE_REFERENT: KnownField<Reference> = KnownField::new(&REFERENCE, "referent");
pub static METHOD_HANDLE_FORM: KnownField<Reference> = KnownField::new(&METHOD_HANDLE, "form");
pub static METHOD_TYPE_PARAMETERS: KnownField<Reference> = KnownField::new(&METHOD_TYPE, "ptypes");
pub static LAMBDA_FORM_VMENTRY: KnownField<Reference> = KnownField::new(&LAMBDA_FORM, "vmentry");
/// The address of the method or field that a resolved `MemberName` stands for.
pub static MEMBER_NAME_VMTARGET: KnownField<i32> = KnownField::new(&MEMBER_NAME, "vmtarget");

/// A field that only platform threads have.
pub struct PlatformThreadField<T> {
    in_thread: KnownField<T>,
    in_holder: KnownField<T>,
}

pub static THREAD_STATUS: PlatformThreadField<i32> = PlatformThreadField::new("threadStatus");
pub static THREAD_PRIORITY: PlatformThreadField<i32> = PlatformThreadField::new("priority");
pub static THREAD_DAEMON: PlatformThreadField<bool> = PlatformThreadField::new("daemon");
pub static THREAD_STACK_SIZE: PlatformThreadField<i64> = PlatformThreadField::new("stackSize");

impl<T: Primitive> PlatformThreadField<T> {
    const fn new(name: &'static str) -> Self {
        Self { in_thread: KnownField::new(&THREAD, name), in_holder: KnownField::new(&THREAD_FIELD_HOLDER, name) }
    }

    /// `None` if `thread` does not have the field.
    pub fn get(&self, thread: Raw<'_>) -> Option<T> {
        self.locate(thread).map(|(holder, field)| holder.get(field))
    }

    /// Does nothing if `thread` does not have the field.
    #[inline]
    pub fn set(&self, thread: Raw<'_>, value: T) {
        if let Some((holder, field)) = self.locate(thread) {
            holder.set(field, value);
        }
    }

    /// The object that holds the field for `thread`, which has none until its constructor has run.
    pub fn locate<'a>(&self, thread: Raw<'a>) -> Option<(Raw<'a>, &KnownField<T>)> {
        static HOLDER: KnownField<Reference> = KnownField::new(&THREAD, "holder");
        if vm().jdk.has_virtual_threads() {
            Some((thread.reference(&HOLDER)?, &self.in_holder))
        } else {
            Some((thread, &self.in_thread))
        }
    }
}
