//! The opcode table (JVMS 7), from which come the decoder and the mnemonics.

use crate::operands::Operands;
use crate::{BasicType, Bci, DecodeError, Instruction};

macro_rules! opcodes {
    (|$operands:ident| $($byte:literal $mnemonic:literal $instruction:expr;)*) => {
        /// The name that the specification gives an opcode.
        pub const fn mnemonic(opcode: u8) -> Option<&'static str> {
            match opcode {
                $($byte => Some($mnemonic),)*
                _ => None,
            }
        }

        /// Decodes the opcode that comes next, and its operands.
        #[inline(always)]
        pub(crate) fn decode<'a>($operands: &mut Operands<'a>) -> Result<Instruction<'a>, DecodeError> {
            use crate::{BinaryOp::*, Condition::*, Instruction::*, InvokeKind::*, Kind::*};
            Ok(match $operands.u8()? {
                $($byte => $instruction,)*
                _ => return Err($operands.bad()),
            })
        }
    };
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction at `bci`, and gives the index of the one after it.
    pub fn decode(code: &'a [u8], bci: Bci) -> Result<(Self, Bci), DecodeError> {
        let mut operands = Operands::new(code, bci);
        Ok((decode(&mut operands)?, operands.position()))
    }
}

opcodes! { |o|
    0x00 "nop"             Nop;
    0x01 "aconst_null"     AconstNull;
    0x02 "iconst_m1"       Iconst(-1);
    0x03 "iconst_0"        Iconst(0);
    0x04 "iconst_1"        Iconst(1);
    0x05 "iconst_2"        Iconst(2);
    0x06 "iconst_3"        Iconst(3);
    0x07 "iconst_4"        Iconst(4);
    0x08 "iconst_5"        Iconst(5);
    0x09 "lconst_0"        Lconst(0);
    0x0a "lconst_1"        Lconst(1);
    0x0b "fconst_0"        Fconst(0.0);
    0x0c "fconst_1"        Fconst(1.0);
    0x0d "fconst_2"        Fconst(2.0);
    0x0e "dconst_0"        Dconst(0.0);
    0x0f "dconst_1"        Dconst(1.0);
    0x10 "bipush"          Iconst(o.i8()?.into());
    0x11 "sipush"          Iconst(o.i16()?.into());
    0x12 "ldc"             Ldc(o.u8()?.into());
    0x13 "ldc_w"           Ldc(o.u16()?);
    0x14 "ldc2_w"          Ldc(o.u16()?);
    0x15 "iload"           Load(Int, o.local()?);
    0x16 "lload"           Load(Long, o.local()?);
    0x17 "fload"           Load(Float, o.local()?);
    0x18 "dload"           Load(Double, o.local()?);
    0x19 "aload"           Load(Reference, o.local()?);
    0x1a "iload_0"         Load(Int, 0);
    0x1b "iload_1"         Load(Int, 1);
    0x1c "iload_2"         Load(Int, 2);
    0x1d "iload_3"         Load(Int, 3);
    0x1e "lload_0"         Load(Long, 0);
    0x1f "lload_1"         Load(Long, 1);
    0x20 "lload_2"         Load(Long, 2);
    0x21 "lload_3"         Load(Long, 3);
    0x22 "fload_0"         Load(Float, 0);
    0x23 "fload_1"         Load(Float, 1);
    0x24 "fload_2"         Load(Float, 2);
    0x25 "fload_3"         Load(Float, 3);
    0x26 "dload_0"         Load(Double, 0);
    0x27 "dload_1"         Load(Double, 1);
    0x28 "dload_2"         Load(Double, 2);
    0x29 "dload_3"         Load(Double, 3);
    0x2a "aload_0"         Load(Reference, 0);
    0x2b "aload_1"         Load(Reference, 1);
    0x2c "aload_2"         Load(Reference, 2);
    0x2d "aload_3"         Load(Reference, 3);
    0x2e "iaload"          ArrayLoad(BasicType::Int);
    0x2f "laload"          ArrayLoad(BasicType::Long);
    0x30 "faload"          ArrayLoad(BasicType::Float);
    0x31 "daload"          ArrayLoad(BasicType::Double);
    0x32 "aaload"          ArrayLoad(BasicType::Reference);
    0x33 "baload"          ArrayLoad(BasicType::Byte);
    0x34 "caload"          ArrayLoad(BasicType::Char);
    0x35 "saload"          ArrayLoad(BasicType::Short);
    0x36 "istore"          Store(Int, o.local()?);
    0x37 "lstore"          Store(Long, o.local()?);
    0x38 "fstore"          Store(Float, o.local()?);
    0x39 "dstore"          Store(Double, o.local()?);
    0x3a "astore"          Store(Reference, o.local()?);
    0x3b "istore_0"        Store(Int, 0);
    0x3c "istore_1"        Store(Int, 1);
    0x3d "istore_2"        Store(Int, 2);
    0x3e "istore_3"        Store(Int, 3);
    0x3f "lstore_0"        Store(Long, 0);
    0x40 "lstore_1"        Store(Long, 1);
    0x41 "lstore_2"        Store(Long, 2);
    0x42 "lstore_3"        Store(Long, 3);
    0x43 "fstore_0"        Store(Float, 0);
    0x44 "fstore_1"        Store(Float, 1);
    0x45 "fstore_2"        Store(Float, 2);
    0x46 "fstore_3"        Store(Float, 3);
    0x47 "dstore_0"        Store(Double, 0);
    0x48 "dstore_1"        Store(Double, 1);
    0x49 "dstore_2"        Store(Double, 2);
    0x4a "dstore_3"        Store(Double, 3);
    0x4b "astore_0"        Store(Reference, 0);
    0x4c "astore_1"        Store(Reference, 1);
    0x4d "astore_2"        Store(Reference, 2);
    0x4e "astore_3"        Store(Reference, 3);
    0x4f "iastore"         ArrayStore(BasicType::Int);
    0x50 "lastore"         ArrayStore(BasicType::Long);
    0x51 "fastore"         ArrayStore(BasicType::Float);
    0x52 "dastore"         ArrayStore(BasicType::Double);
    0x53 "aastore"         ArrayStore(BasicType::Reference);
    0x54 "bastore"         ArrayStore(BasicType::Byte);
    0x55 "castore"         ArrayStore(BasicType::Char);
    0x56 "sastore"         ArrayStore(BasicType::Short);
    0x57 "pop"             Pop;
    0x58 "pop2"            Pop2;
    0x59 "dup"             Dup;
    0x5a "dup_x1"          DupX1;
    0x5b "dup_x2"          DupX2;
    0x5c "dup2"            Dup2;
    0x5d "dup2_x1"         Dup2X1;
    0x5e "dup2_x2"         Dup2X2;
    0x5f "swap"            Swap;
    0x60 "iadd"            Binary(Int, Add);
    0x61 "ladd"            Binary(Long, Add);
    0x62 "fadd"            Binary(Float, Add);
    0x63 "dadd"            Binary(Double, Add);
    0x64 "isub"            Binary(Int, Sub);
    0x65 "lsub"            Binary(Long, Sub);
    0x66 "fsub"            Binary(Float, Sub);
    0x67 "dsub"            Binary(Double, Sub);
    0x68 "imul"            Binary(Int, Mul);
    0x69 "lmul"            Binary(Long, Mul);
    0x6a "fmul"            Binary(Float, Mul);
    0x6b "dmul"            Binary(Double, Mul);
    0x6c "idiv"            Binary(Int, Div);
    0x6d "ldiv"            Binary(Long, Div);
    0x6e "fdiv"            Binary(Float, Div);
    0x6f "ddiv"            Binary(Double, Div);
    0x70 "irem"            Binary(Int, Rem);
    0x71 "lrem"            Binary(Long, Rem);
    0x72 "frem"            Binary(Float, Rem);
    0x73 "drem"            Binary(Double, Rem);
    0x74 "ineg"            Neg(Int);
    0x75 "lneg"            Neg(Long);
    0x76 "fneg"            Neg(Float);
    0x77 "dneg"            Neg(Double);
    0x78 "ishl"            Binary(Int, Shl);
    0x79 "lshl"            Binary(Long, Shl);
    0x7a "ishr"            Binary(Int, Shr);
    0x7b "lshr"            Binary(Long, Shr);
    0x7c "iushr"           Binary(Int, Ushr);
    0x7d "lushr"           Binary(Long, Ushr);
    0x7e "iand"            Binary(Int, And);
    0x7f "land"            Binary(Long, And);
    0x80 "ior"             Binary(Int, Or);
    0x81 "lor"             Binary(Long, Or);
    0x82 "ixor"            Binary(Int, Xor);
    0x83 "lxor"            Binary(Long, Xor);
    0x84 "iinc"            Iinc(o.local()?, o.increment()?);
    0x85 "i2l"             Convert(Int, BasicType::Long);
    0x86 "i2f"             Convert(Int, BasicType::Float);
    0x87 "i2d"             Convert(Int, BasicType::Double);
    0x88 "l2i"             Convert(Long, BasicType::Int);
    0x89 "l2f"             Convert(Long, BasicType::Float);
    0x8a "l2d"             Convert(Long, BasicType::Double);
    0x8b "f2i"             Convert(Float, BasicType::Int);
    0x8c "f2l"             Convert(Float, BasicType::Long);
    0x8d "f2d"             Convert(Float, BasicType::Double);
    0x8e "d2i"             Convert(Double, BasicType::Int);
    0x8f "d2l"             Convert(Double, BasicType::Long);
    0x90 "d2f"             Convert(Double, BasicType::Float);
    0x91 "i2b"             Convert(Int, BasicType::Byte);
    0x92 "i2c"             Convert(Int, BasicType::Char);
    0x93 "i2s"             Convert(Int, BasicType::Short);
    0x94 "lcmp"            Lcmp;
    0x95 "fcmpl"           FloatCmp(Float, -1);
    0x96 "fcmpg"           FloatCmp(Float, 1);
    0x97 "dcmpl"           FloatCmp(Double, -1);
    0x98 "dcmpg"           FloatCmp(Double, 1);
    0x99 "ifeq"            If(Eq, o.near()?);
    0x9a "ifne"            If(Ne, o.near()?);
    0x9b "iflt"            If(Lt, o.near()?);
    0x9c "ifge"            If(Ge, o.near()?);
    0x9d "ifgt"            If(Gt, o.near()?);
    0x9e "ifle"            If(Le, o.near()?);
    0x9f "if_icmpeq"       IfIcmp(Eq, o.near()?);
    0xa0 "if_icmpne"       IfIcmp(Ne, o.near()?);
    0xa1 "if_icmplt"       IfIcmp(Lt, o.near()?);
    0xa2 "if_icmpge"       IfIcmp(Ge, o.near()?);
    0xa3 "if_icmpgt"       IfIcmp(Gt, o.near()?);
    0xa4 "if_icmple"       IfIcmp(Le, o.near()?);
    0xa5 "if_acmpeq"       IfAcmp(Eq, o.near()?);
    0xa6 "if_acmpne"       IfAcmp(Ne, o.near()?);
    0xa7 "goto"            Goto(o.near()?);
    0xa8 "jsr"             Jsr(o.near()?);
    0xa9 "ret"             Ret(o.local()?);
    0xaa "tableswitch"     Switch(o.table_switch()?);
    0xab "lookupswitch"    Switch(o.lookup_switch()?);
    0xac "ireturn"         Return(Some(Int));
    0xad "lreturn"         Return(Some(Long));
    0xae "freturn"         Return(Some(Float));
    0xaf "dreturn"         Return(Some(Double));
    0xb0 "areturn"         Return(Some(Reference));
    0xb1 "return"          Return(None);
    0xb2 "getstatic"       GetStatic(o.u16()?);
    0xb3 "putstatic"       PutStatic(o.u16()?);
    0xb4 "getfield"        GetField(o.u16()?);
    0xb5 "putfield"        PutField(o.u16()?);
    0xb6 "invokevirtual"   Invoke(Virtual, o.u16()?);
    0xb7 "invokespecial"   Invoke(Special, o.u16()?);
    0xb8 "invokestatic"    Invoke(Static, o.u16()?);
    0xb9 "invokeinterface" Invoke(Interface, o.padded_index()?);
    0xba "invokedynamic"   InvokeDynamic(o.padded_index()?);
    0xbb "new"             New(o.u16()?);
    0xbc "newarray"        NewArray(o.atype()?);
    0xbd "anewarray"       ANewArray(o.u16()?);
    0xbe "arraylength"     ArrayLength;
    0xbf "athrow"          Athrow;
    0xc0 "checkcast"       CheckCast(o.u16()?);
    0xc1 "instanceof"      InstanceOf(o.u16()?);
    0xc2 "monitorenter"    MonitorEnter;
    0xc3 "monitorexit"     MonitorExit;
    0xc4 "wide"            o.widened()?;
    0xc5 "multianewarray"  MultiANewArray(o.u16()?, o.dimensions()?);
    0xc6 "ifnull"          IfNull(Eq, o.near()?);
    0xc7 "ifnonnull"       IfNull(Ne, o.near()?);
    0xc8 "goto_w"          Goto(o.far()?);
    0xc9 "jsr_w"           Jsr(o.far()?);
}
