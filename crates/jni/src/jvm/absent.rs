//! The facilities that this VM does not offer, declined as the class library expects.

use siphon_runtime::exceptions::UNSUPPORTED_OPERATION;
use siphon_runtime::{Cx, Handle, Thrown, fatal};

use crate::native;

/// Functions that ignore their arguments and return false, zero, null or nothing.
macro_rules! answer_no {
    ($($symbol:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol() -> usize {
            0
        }
    )*};
}

// Class data sharing is off. The library then builds everything that it would have taken from the archive.
answer_no! {
    JVM_IsSharingEnabled JVM_IsCDSDumpingEnabled JVM_IsDumpingClassList JVM_GetCDSConfigStatus
    JVM_GetRandomSeedForDumping JVM_InitializeFromArchive JVM_DefineArchivedModules JVM_LogLambdaFormInvoker
    JVM_NeedsClassInitBarrierForCDS JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}

answer_no!(JVM_PrintWarningAtDynamicAgentLoad);

#[native(export = "JVM_DumpClassListToFile", export = "JVM_DumpDynamicArchive")]
fn dump_archive(cx: &mut Cx) -> Result<(), Thrown> {
    Err(cx.throw(&UNSUPPORTED_OPERATION, "class data sharing is not supported"))
}

/// There is no agent to add any.
#[native(export = "JVM_InitAgentProperties")]
fn agent_properties<'s>(_: &Cx<'s>, properties: Handle<'s>) -> Handle<'s> {
    properties
}

/// The queries with which libverify reads a class. They let that library load; only a VM ever asks it to verify.
macro_rules! verifier_queries {
    ($($symbol:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol() -> ! {
            fatal(concat!(stringify!($symbol), " is not supported"))
        }
    )*};
}

verifier_queries! {
    JVM_FindClassFromClass JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers
    JVM_GetCPFieldSignatureUTF JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF
    JVM_GetCPMethodSignatureUTF JVM_GetClassCPEntriesCount JVM_GetClassCPTypes JVM_GetClassFieldsCount
    JVM_GetClassMethodsCount JVM_GetClassNameUTF JVM_GetFieldIxModifiers JVM_GetMethodIxArgsSize JVM_GetMethodIxByteCode
    JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes JVM_GetMethodIxExceptionTableEntry
    JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount JVM_GetMethodIxLocalsCount
    JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF JVM_GetMethodIxSignatureUTF
    JVM_IsConstructorIx JVM_IsSameClassPackage JVM_IsVMGeneratedMethodIx JVM_ReleaseUTF
}
