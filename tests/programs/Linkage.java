import static support.Asm.ABSTRACT;
import static support.Asm.FINAL;
import static support.Asm.NATIVE;
import static support.Asm.OBJECT;
import static support.Asm.PACKAGE;
import static support.Asm.PRIVATE;
import static support.Asm.PROTECTED;
import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Asm.newClass;
import static support.Asm.newInterface;
import static support.Out.attempt;
import static support.Out.explains;
import static support.Out.fails;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import support.Asm;
import support.Loader;

/** Each way that format checking, derivation, verification and resolution can fail, and when they do. */
public class Linkage {
    static final String NEW = "new p/T dup invokespecial p/T.<init>()V ";

    static final Asm[] LIBRARY = {
        newClass("p/T", OBJECT, "p/I")
                .field(PUBLIC, "instance", "I").field(PUBLIC | STATIC, "shared", "I")
                .field(PRIVATE | STATIC, "own", "I")
                .field(PUBLIC | FINAL, "fixed", "I").field(PUBLIC | STATIC | FINAL, "constant", "I")
                .method(PUBLIC, "instance()V", "return").function("shared()V", "return")
                .method(PRIVATE | STATIC, "own()V", "return").method(PACKAGE | STATIC, "local()V", "return")
                .method(PROTECTED | STATIC, "family()V", "return").method(PUBLIC | STATIC | NATIVE, "unbound()V", null),
        newInterface("p/I").method(PUBLIC | ABSTRACT, "missing()V", null).function("utility()V", "return"),
        newClass("p/Hidden").flags(PACKAGE),
        newClass("p/Abstract").flags(PUBLIC | ABSTRACT),
    };

    static void resolve(String code) {
        fails(code.replace(NEW, ""), () -> Loader.run(code + " aconst_null areturn", LIBRARY));
    }

    /** A handle's member is resolved before its type, and fails as an instruction's would. */
    static void handle(int kind, String member) {
        Asm user = newClass("User", "p/T");
        user.function("f()V", "ldc " + user.handle(kind, member) + " return");
        fails("handle " + kind + " of " + member, () -> new Loader(new Loader(LIBRARY), user).call("User", "f"));
    }

    static void explainCall(String code) {
        Asm heir = newClass("Heir", "Middle", "p/I").method(PUBLIC, "f()V", "aload_0 " + code + " return");
        Asm middle = newClass("Middle", "p/T").method(PUBLIC | ABSTRACT, "instance()V", null);
        Loader loader = new Loader(new Loader(LIBRARY), heir, middle,
                newClass("Main").function("f(LHeir;)V", "aload_0 invokevirtual Heir.f()V return"));
        explains(code, () -> loader.call("Main", "f", loader.create("Heir")));
    }

    /** Asks a class's own lookup for a special handle of a method that it inherits from {@code Far}. */
    static void findSpecial(String named, String method) throws Throwable {
        Loader loader = new Loader(newInterface("Far").method(PUBLIC, "f()V", "return"), newInterface("Near", "Far"),
                newInterface("Beside", "Far"), newClass("Base", OBJECT, "Beside"),
                newClass("User", "Base", "Near").function("lookup()Ljava/lang/Object;", "invokestatic "
                        + "java/lang/invoke/MethodHandles.lookup()Ljava/lang/invoke/MethodHandles$Lookup; areturn"));
        MethodHandles.Lookup lookup = (MethodHandles.Lookup) loader.call("User", "lookup");
        Class<?> type = loader.loadClass(named);
        Class<?> user = lookup.lookupClass();
        attempt("special " + named + "." + method, () -> {
            try {
                return lookup.findSpecial(type, method, MethodType.methodType(void.class), user);
            } catch (IllegalAccessException e) {
                return e.getCause();
            }
        });
        attempt("unreflected", () -> lookup.unreflectSpecial(type.getMethod(method), user));
    }

    /** The error of a catch type that fails to resolve is thrown from its handler. */
    static void inaccessibleCatchType(String rest) {
        Asm user = newClass("User").old().function("f()I",
                "a: aconst_null athrow b: iconst_1 ireturn c: iconst_2 ireturn catch a b b p/Fault " + rest);
        Asm fault = newClass("p/Fault", "java/lang/Error").flags(PACKAGE);
        attempt(rest, () -> new Loader(user, fault).call("User", "f"));
    }

    /** Asks about a nest and a seal, whose other class a loader fails to find. */
    static void relatives(Error error) {
        ClassLoader failing = new ClassLoader() {
            @Override
            protected Class<?> findClass(String name) {
                throw error;
            }
        };
        Asm member = newClass("Member");
        member.attribute("NestHost", member.type("Other"));
        Asm host = newClass("Host");
        host.attribute("NestMembers", 1, host.type("Other")).attribute("PermittedSubclasses", 1, host.type("Other"));
        Loader loader = new Loader(failing, member, host);
        attempt("host after " + error, () -> loader.loadClass("Member").getNestHost());
        attempt("members", () -> loader.loadClass("Host").getNestMembers());
        attempt("permitted", () -> loader.loadClass("Host").getPermittedSubclasses());
    }

    /** A member class whose loader is not that of the class around it. */
    static Class<?> distantMember() {
        Asm outer = newClass("Outer");
        Asm inner = newClass("Outer$Inner");
        for (Asm each : new Asm[] {outer, inner}) {
            int flags = PUBLIC | STATIC | NATIVE;
            each.attribute("InnerClasses", 1, each.type(inner.name), each.type(outer.name), each.utf8("Inner"), flags);
        }
        Class<?>[] member = new Class<?>[1];
        ClassLoader delegating = new ClassLoader() {
            @Override
            protected Class<?> findClass(String name) {
                return member[0];
            }
        };
        member[0] = new Loader(new Loader(delegating, outer)).define(inner.name, inner.bytes());
        return member[0];
    }

    static void unassignedFlags() throws ReflectiveOperationException {
        Class<?> type = new Loader(newClass("A").flags(PUBLIC | PRIVATE | STATIC | NATIVE)
                .field(PUBLIC | STATIC | NATIVE | 0x8000, "x", "I")
                .method(PUBLIC | STATIC | Asm.INTERFACE, "f()V", "return")).loadClass("A");
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        attempt("class flags", () -> type.getModifiers());
        attempt("array flags", () -> type.arrayType().getModifiers());
        attempt("member class flags", () -> distantMember().getModifiers());
        attempt("field flags", () -> lookup.revealDirect(lookup.unreflectGetter(type.getField("x"))).getModifiers());
        attempt("method flags", () -> lookup.revealDirect(lookup.unreflect(type.getMethod("f"))).getModifiers());
    }

    static void derive(String label, Asm... classes) {
        fails(label, () -> Class.forName(classes[0].name.replace('/', '.'), true, new Loader(classes)));
    }

    static void verify(String label, String code) {
        derive(label, newClass("V").function("f(I)I", code));
        derive(label + ", without stack maps", newClass("V").old().function("f(I)I", code));
    }

    static void format(String label, String name, byte[] bytes) {
        fails(label, () -> new Loader().define(name, bytes));
    }

    public static void main(String[] args) throws Throwable {
        resolve("new Absent");
        resolve("aconst_null checkcast Absent");
        resolve("ldc 'x' instanceof Absent");
        resolve("iconst_0 anewarray [Lp/Hidden;");
        resolve("new p/Hidden");
        resolve("new p/Abstract");
        resolve("new p/I");
        resolve("getstatic p/T.absent:I");
        resolve("getstatic p/T.shared:J");
        resolve("getstatic p/T.instance:I");
        resolve("getstatic p/T.own:I");
        resolve("aconst_null getfield p/T.shared:I");
        resolve("aconst_null getfield p/T.instance:I");
        resolve("iconst_0 putstatic p/T.constant:I");
        resolve(NEW + "iconst_0 putfield p/T.fixed:I");
        resolve("invokestatic p/T.absent()V");
        resolve("invokestatic p/T.instance()V");
        resolve("invokestatic p/T.own()V");
        resolve("invokestatic p/T.local()V");
        resolve("invokestatic p/T.family()V");
        resolve("invokestatic p/T.unbound()V");
        resolve("invokestatic p/T.utility()V");
        resolve("invokestatic p/I.utility()V");
        resolve("invokestatic p/I#utility()V");
        resolve("invokestatic p/T#shared()V");
        resolve(NEW + "invokevirtual p/T.shared()V");
        resolve(NEW + "invokevirtual p/T.missing()V");
        resolve(NEW + "invokeinterface p/I#missing()V 1");
        resolve("ldc 'x' invokeinterface p/I#missing()V 1");
        resolve("aconst_null invokeinterface p/I#missing()V 1");
        resolve("invokestatic java/lang/invoke/MethodHandle.invokeExact()V");
        resolve("aconst_null invokestatic java/lang/invoke/VarHandle.set(Ljava/lang/Object;)V");
        resolve("new java/lang/Class");
        handle(Asm.REF_INVOKE_STATIC, "p/I#utility()V");
        handle(Asm.REF_INVOKE_STATIC, "p/I.utility()V");
        handle(Asm.REF_INVOKE_STATIC, "p/T#shared()V");
        handle(Asm.REF_INVOKE_STATIC, "p/T.instance()V");
        handle(Asm.REF_INVOKE_STATIC, "p/T.absent(LAbsent;)V");
        handle(Asm.REF_GET_STATIC, "p/T.absent:LAbsent;");
        handle(Asm.REF_INVOKE_SPECIAL, "p/T.shared()V");
        handle(Asm.REF_INVOKE_SPECIAL, "p/T.instance()V");
        handle(Asm.REF_INVOKE_SPECIAL, "p/I#hashCode()I");
        for (String named : new String[] {"Far", "Near", "Beside", "Base", "User"}) {
            findSpecial(named, "f");
        }
        findSpecial("Far", "notify");
        explainCall("invokespecial Middle.instance()V");
        explainCall("invokespecial p/T.instance()V");
        explainCall("invokespecial p/T.missing()V");
        explainCall("invokespecial p/T.shared()V");
        explainCall("invokespecial p/I#utility()V");
        explainCall("new java/lang/Integer invokespecial java/lang/Integer.<init>()V");
        inaccessibleCatchType("catch a b c any");
        inaccessibleCatchType("catch b c c any");
        resolve("new p/T iconst_0 invokespecial p/T.<init>(I)V");

        derive("absent superclass", newClass("A", "Absent"));
        derive("final superclass", newClass("A", "java/lang/String"));
        derive("interface as superclass", newClass("A", "java/lang/Runnable"));
        derive("class as interface", newClass("A", OBJECT, "java/lang/Number"));
        derive("inaccessible superclass", newClass("A", "p/Hidden"), LIBRARY[2]);
        derive("circular", newClass("A", "B"), newClass("B", "A"));
        format("its own superclass", "A", newClass("A", "A").bytes());
        derive("overrides final", newClass("A").method(PUBLIC, "notify()V", "return"));
        Asm sealed = newClass("S");
        sealed.attribute("PermittedSubclasses", 1, sealed.type("Permitted"));
        derive("permitted", newClass("Permitted", "S"), sealed);
        derive("not permitted", newClass("A", "S"), sealed);

        Asm member = newClass("Member").function("f()V", "invokestatic Host.own()V return");
        member.attribute("NestHost", member.type("Host"));
        Asm host = newClass("Host").method(PRIVATE | STATIC, "own()V", "return");
        fails("false nestmate", () -> new Loader(member, host).call("Member", "f"));
        host.attribute("NestMembers", 1, host.type("Member"));
        fails("true nestmate", () -> new Loader(member, host).call("Member", "f"));
        relatives(new AssertionError());
        relatives(new InternalError());
        attempt("distant member", () -> distantMember().getDeclaringClass());
        unassignedFlags();
        fails("protected, from an interface", () -> Loader.run(
                "new C dup invokespecial C.<init>()V invokestatic I#f(LI;)V aconst_null areturn",
                newInterface("I").function("f(LI;)V", "aload_0 invokevirtual java/lang/Object.finalize()V return"),
                newClass("C", OBJECT, "I")));

        verify("sound", "iload_0 ireturn");
        verify("underflow", "iadd ireturn");
        verify("wrong type", "aconst_null ireturn");
        verify("unset local", "iload_1 ireturn");
        verify("falls off the end", "nop");
        verify("split long", "lconst_0 pop ireturn");
        verify("uninitialised", "new V invokevirtual V.hashCode()I ireturn");
        verify("branch", "iload_0 ifeq zero iconst_1 ireturn zero: iconst_0 ireturn");

        byte[] sound = newClass("A").bytes();
        format("truncated", "A", Arrays.copyOf(sound, sound.length - 1));
        format("trailing byte", "A", Arrays.copyOf(sound, sound.length + 1));
        format("no magic", "A", new byte[32]);
        format("from the future", "A", newClass("A").version(999).bytes());
        format("wrong name", "B", sound);
        format("duplicate field", "A", newClass("A").field(0, "f", "I").field(0, "f", "I").bytes());
        format("bad descriptor", "A", newClass("A").field(0, "f", "Q").bytes());
        format("no code", "A", newClass("A").function("f()V", null).bytes());
        format("reserved package", "java.lang.A", newClass("java/lang/A").bytes());

        Loader lazy = new Loader(newClass("L").old()
                .function("f(I)I", "iload_0 ifeq fine invokestatic Late.f()V fine: iload_0 ireturn"));
        attempt("unresolved and unreached", () -> lazy.call("L", "f", 0));
        attempt("reached", () -> lazy.call("L", "f", 1));
        lazy.define("Late", newClass("Late").function("f()V", "return").bytes());
        attempt("failure is remembered", () -> lazy.call("L", "f", 1));
    }
}
