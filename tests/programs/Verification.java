// modes: default gc compile
import static support.Asm.OBJECT;
import static support.Asm.PROTECTED;
import static support.Asm.PUBLIC;
import static support.Asm.newClass;
import static support.Asm.newInterface;
import static support.Out.attempt;
import static support.Out.fails;
import static support.Out.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import support.Asm;
import support.Loader;

/** What verification rejects and in which words, what it loads, and when it happens. */
public class Verification {
    static final Asm[] LIBRARY = {
        newClass("p/Base").field(PROTECTED, "family", "I").method(PROTECTED, "<init>(I)V",
                "aload_0 invokespecial java/lang/Object.<init>()V return"),
        newClass("p/Left", "p/Base"), newClass("p/Right", "p/Base"), newInterface("p/Face"),
        newInterface("p/Far"),
    };

    /** Links a class, and prints the classes loaded to do so or else the first line of the error. */
    static void link(String label, Asm subject) {
        List<String> loaded = new ArrayList<>();
        List<Asm> classes = new ArrayList<>(List.of(LIBRARY));
        classes.add(subject);
        Loader loader = new Loader(classes.toArray(new Asm[0])) {
            @Override
            public Class<?> define(String name, byte[] bytes) {
                loaded.add(name);
                return super.define(name, bytes);
            }
        };
        try {
            loader.loadClass(subject.name).getFields();
            show(label, loaded);
        } catch (LinkageError | ClassNotFoundException e) {
            // JDK 17 misspells one of the messages.
            show(label, e.toString().lines().findFirst().orElseThrow().replace("unitialized", "uninitialized"));
        }
    }

    static void method(String signature, String code) {
        link(code, newClass("V", "p/Base").method(PUBLIC, signature, code));
        old(signature, code);
    }

    static void old(String signature, String code) {
        link(code.concat(" (49)"), newClass("V", "p/Base").old().method(PUBLIC, signature, code));
    }

    static void rules() {
        method("f()I", "iadd ireturn");
        method("f()I", "fconst_0 ireturn");
        method("f()I", "aconst_null areturn");
        method("f()I", "return");
        method("f()V", "iconst_0 ireturn");
        method("f()V", "nop");
        method("f(F)V", "iload_1 return");
        method("f()V", "iload_1 return");
        method("f(J)V", "iconst_0 istore_2 lload_1 return");
        method("f()V", "lconst_0 pop return");
        method("f()V", "lconst_0 iconst_0 swap return");
        method("f()V", "lconst_0 iconst_0 dup_x2 pop pop2 pop return");
        method("f([F)V", "aload_1 iconst_0 iaload return");
        method("f([Z)V", "aload_1 iconst_0 baload return");
        method("f([I)V", "aload_1 iconst_0 aaload return");
        method("f([[I)I", "aload_1 iconst_0 aaload iconst_0 iaload ireturn");
        method("f()V", "aload_0 arraylength return");
        method("f()V", "aload_0 athrow");
        method("f()V", "ldc2_w 'text' return");
        method("f()V", "new [I return");
        old("f([I)I", "aload_1 getfield [I.length:I ireturn");
        method("f()V", "iconst_0 newarray 3 return");
        method("f()V", "aload_0 iconst_0 invokeinterface p/Face#f(I)V 1 return");
        method("f()V", "aload_0 invokevirtual V.<init>()V return");
        method("f()V", "aload_0 invokespecial p/Left.f()V return");
        method("f(Lp/Left;)V", "aload_1 invokespecial p/Base.f()V return");
    }

    static void construction() {
        method("f()V", "new V invokevirtual V.f()V return");
        method("f()V", "new V invokespecial p/Base.<init>()V return");
        method("f()V", "aload_0 invokespecial V.<init>()V return");
        method("f()V", "new V dup astore_1 invokespecial V.<init>()V aload_1 invokevirtual V.f()V return");
        method("f()V", "new V checkcast V return");
        method("<init>(I)V", "return");
        method("<init>(I)V", "aload_0 invokespecial java/lang/Object.<init>()V return");
        method("<init>(I)V", "aload_0 iconst_0 putfield p/Base.family:I return");
        link("own field first", newClass("V").field(0, "own", "I").method(PUBLIC, "<init>(I)V",
                "aload_0 iconst_0 putfield V.own:I aload_0 invokespecial V.<init>()V return"));
        link("this only on the stack", newClass("V").method(PUBLIC, "<init>(I)V",
                "aload_0 goto next next: frame top ; this ; invokespecial V.<init>()V return"));
        old("<init>(I)V", "a: aload_0 invokespecial V.<init>()V b: return c: return catch a b c any");
    }

    static void protection() {
        method("f(Lp/Left;)I", "aload_1 getfield p/Base.family:I ireturn");
        method("f()I", "aload_0 getfield p/Base.family:I ireturn");
        method("f()V", "new p/Base iconst_0 invokespecial p/Base.<init>(I)V return");
        method("f(Lp/Left;)V", "aload_1 invokevirtual java/lang/Object.clone()Ljava/lang/Object; return");
        method("f([I)V", "aload_1 invokevirtual java/lang/Object.clone()Ljava/lang/Object; return");
    }

    static void loading() {
        for (String types : List.of("LAbsent; LAbsent;", "LAbsent; Ljava/lang/Object;", "LAbsent; Lp/Face;",
                "LAbsent; Lp/Base;", "Lp/Left; LAbsent;", "Lp/Left; Lp/Base;", "Lp/Left; Lp/Right;",
                "[Lp/Left; [Lp/Base;", "[[I [Ljava/lang/Object;", "[I [Ljava/lang/Object;", "[I Ljava/io/Serializable;",
                "[I Lp/Face;", "[[I Lp/Face;", "[Lp/Left; Lp/Face;", "[Ljava/lang/Object; [Lp/Face;")) {
            String signature = "f(".concat(types.replace(' ', ')'));
            link(signature, newClass("V").function(signature, "aload_0 areturn"));
            link(signature, newClass("V").old().function(signature, "aload_0 areturn"));
        }
        method("f()V", "aload_0 checkcast Absent instanceof Absent invokestatic Absent.f(I)V return");
        old("f()V", "a: return b: athrow catch a b b Absent");
        old("f()V", "a: return b: athrow catch a b b p/Left");
    }

    static void inference() {
        String choice = "iload_1 ifeq other aload_2 goto join other: aload_3 join: areturn";
        old("f(ILp/Left;Lp/Right;)Lp/Base;", choice);
        old("f(ILp/Left;Lp/Right;)Lp/Left;", choice);
        old("f(I[Lp/Left;[Lp/Right;)[Lp/Base;", choice);
        old("f(I[I[F)Ljava/lang/Object;", choice);
        old("f(I)V", "iload_1 ifeq other iconst_0 goto join other: aconst_null join: return");
        old("f(I)V", "iload_1 ifeq join iconst_0 join: return");
        old("f()V", "jsr finally return finally: astore_1 ret 1");
        fails("address as reference", () -> new Loader(
                newClass("V").old().function("f()V", "jsr s return s: astore_1 aload_1 return")).create("V"));
        link("branch", newClass("V").function("f()V", "goto next next: return"));
        link("fall back", newClass("V").version(50).function("f()V", "goto next next: return"));
        link("late jsr", newClass("V").version(51).function("f()V", "jsr next next: return"));
        // The subroutine leaves local 1 alone, which is a number for one caller and a reference for the other.
        attempt("polymorphic", () -> new Loader(newClass("V").old().function("f()Ljava/lang/Object;",
                "iconst_0 istore_1 jsr s iload_1 pop ldc 'kept' astore_1 jsr s aload_1 areturn "
                        + "s: astore_2 invokestatic java/lang/System.gc()V ret 2")).call("V", "f"));
    }

    static void subroutines() {
        for (String code : List.of(
                "jsr s return s: astore_2 jsr s ret 2",
                "jsr s return s: pop jsr s return",
                "jsr s return s: astore_2 jsr t ret 2 t: astore_3 jsr s ret 3",
                "again: jsr s return s: pop goto again",
                "jsr s iconst_0 jsr s return s: astore_2 ret 2",
                "jsr s ret 2 s: astore_2 ret 2",
                "jsr s goto exit s: astore_2 exit: ret 2",
                "jsr s return s: astore_2 iload_1 ifeq other ret 2 other: ret 2",
                "jsr s return s: astore_2 jsr t return t: astore_3 ret 2",
                "jsr s ret 3 s: astore_2 jsr t return t: astore_3 ret 2",
                "jsr s jsr t return s: astore_2 jsr t ret 2 t: astore_3 ret 3",
                "jsr t jsr s return s: astore_2 jsr t ret 2 t: astore_3 ret 3",
                "jsr s jsr s return s: astore_2 jsr t jsr t ret 2 t: astore_3 ret 3",
                "jsr s jsr t return s: astore_2 iload_1 ifeq out jsr t return out: ret 2 t: astore_3 ret 3",
                "new V jsr s pop return s: astore_2 ret 2",
                "new V jsr s pop new V jsr s pop return s: astore_2 iload_1 ifeq out jsr t return out: ret 2 "
                        + "t: astore_3 ret 3",
                "new V jsr s invokespecial V.<init>()V return s: astore_2 ret 2",
                "new V jsr s return s: astore_2 invokespecial V.<init>()V ret 2",
                "jsr s astore_3 return s: astore_2 new V ret 2",
                "jsr s return s: astore_2 new V invokespecial V.<init>()V ret 2",
                "jsr s aload_3 return s: astore_2 new V astore_3 ret 2",
                "new V astore_3 jsr s return s: astore_2 aload_3 pop ret 2",
                "new V astore_3 jsr s aload_3 invokespecial V.<init>()V return s: astore_2 ret 2",
                "new V astore_3 jsr s aload_3 return s: astore_2 jsr t ret 2 t: astore_1 ret 1",
                "new V astore_3 jsr s return s: astore_2 jsr t aload_3 pop ret 2 t: astore_1 ret 1",
                "jsr s jsr s return s: astore_2 a: nop b: return c: pop ret 2 catch a b c any")) {
            old("f(I)V", code);
        }
        old("<init>(I)V", "jsr s aload_0 invokespecial V.<init>()V return s: astore_2 aload_0 pop ret 2");
    }

    static void supertypes() {
        for (String named : List.of("p/Face.", "p/Face#", "p/Far.", "p/Far#", "p/Base.", "p/Base#", "p/Right.",
                "java/lang/Object.", "java/lang/Runnable.")) {
            for (int version : new int[] {49, 61}) {
                Asm subject = newClass("V", "p/Left", "p/Face").version(version);
                String code = String.join("", "aload_0 invokespecial ", named, "f()V return");
                link(code, subject.method(PUBLIC, "f()V", code));
            }
        }
    }

    static void timing() throws Exception {
        Asm bad = newClass("Bad").function("f()V", "pop return");
        Asm badFace = newInterface("BadFace").method(PUBLIC, "f()V", "pop return");
        Loader loader = new Loader(bad, newClass("Heir", "Bad"), badFace, newClass("Fulfiller", OBJECT, "BadFace"));
        Class<?> type = Class.forName("Bad", false, loader);
        attempt("loading does not link", type::getSuperclass);
        fails("initialise", () -> Class.forName("Bad", true, loader));
        fails("again", () -> Class.forName("Bad", true, loader));
        fails("reflect", type::getDeclaredMethods);
        fails("handle", () -> MethodHandles.publicLookup().findStatic(type, "f", MethodType.methodType(void.class)));
        fails("subclass", () -> loader.create("Heir"));
        fails("implementation", () -> loader.create("Fulfiller"));
        fails("hidden", () -> MethodHandles.lookup().defineHiddenClass(bad.bytes(), false));
        fails("lookup", () -> MethodHandles.lookup().defineClass(bad.bytes()));
    }

    public static void main(String[] args) throws Exception {
        rules();
        construction();
        protection();
        loading();
        inference();
        subroutines();
        supertypes();
        timing();
    }
}
