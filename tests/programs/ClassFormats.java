// modes: default
import static support.Asm.ABSTRACT;
import static support.Asm.FINAL;
import static support.Asm.INTERFACE;
import static support.Asm.OBJECT;
import static support.Asm.PRIVATE;
import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Asm.newClass;
import static support.Asm.newInterface;
import static support.Out.explains;
import static support.Out.fails;

import java.util.List;
import java.util.function.Consumer;
import support.Asm;
import support.Loader;

/** Format checking, in each of the versions between which its rules differ. */
public class ClassFormats {
    static void define(String label, Asm subject) {
        for (int version : new int[] {48, 49, 52, 61}) {
            explains(label + " " + version, () -> new Loader().define(null, subject.version(version).bytes()));
        }
    }

    static void with(String label, Consumer<Asm> change) {
        Asm subject = newClass("A");
        change.accept(subject);
        define(label, subject);
    }

    public static void main(String[] args) {
        for (String name : List.of("", "a.b", "a;", "a/b", "a//b", "1a", "a-b", "<a>", "[I", "[V", "\0", "\u00c1")) {
            with("class " + name, it -> it.type(name));
            with("field " + name, it -> it.field(0, name, "I"));
            with("method " + name, it -> it.function(name + "()V", "return"));
        }
        for (String descriptor : List.of("V", "II", "L;", "La", "La.b;", "[", "[".repeat(256) + "I")) {
            with("field type", it -> it.field(0, "f", descriptor));
            with("parameter type", it -> it.method(PUBLIC | ABSTRACT, "f(" + descriptor + ")V", null));
        }
        with("arguments", it -> it.method(PUBLIC | ABSTRACT, "f(" + "J".repeat(127) + "I)V", null));
        with("locals", it -> it.function("f(" + "J".repeat(9) + ")V", "return"));
        with("constructor result", it -> it.method(PUBLIC, "<init>()I", "return"));
        with("instance initialiser", it -> it.method(0, "<clinit>()V", "return"));
        with("initialiser parameter", it -> it.method(STATIC, "<clinit>(I)V", "return"));
        with("calls initialiser", it -> it.member("A.<clinit>()V"));
        with("method as field", it -> it.member("A.f:()V"));
        with("constructor handle", it -> it.handle(8, "A.f()V"));
        with("two fields", it -> it.field(0, "f", "I").field(STATIC, "f", "I"));
        with("two methods", it -> it.method(PRIVATE, "<init>()V", "return"));
        with("empty try", it -> it.function("f()V", "a: return catch a a a any"));
        define("two interfaces", newClass("A", OBJECT, "java/lang/Runnable", "java/lang/Runnable"));
        define("array superclass", newClass("A", "[I"));
        define("interface constructor", newInterface("A").method(PUBLIC | ABSTRACT, "<init>()V", null));

        for (int bit = 1; bit < 0x8000; bit <<= 1) {
            int flag = bit;
            String body = (flag & (ABSTRACT | Asm.NATIVE)) == 0 ? "return" : null;
            define("class flags", newInterface("A").flags(ABSTRACT | flag));
            define("interface flags", newInterface("A").flags(INTERFACE | flag));
            with("field flags", it -> it.field(PUBLIC | FINAL | flag, "f", "I"));
            with("abstract flags", it -> it.method(PUBLIC | ABSTRACT | flag, "f()V", null));
            with("constructor flags", it -> it.method(flag, "<init>(I)V", body));
            define("constant flags", newInterface("A").field(PUBLIC | STATIC | FINAL | flag, "f", "I"));
            define("interface method flags", newInterface("A").method(PUBLIC | flag, "f()V", body));
        }

        for (String name : List.of("SourceFile", "Signature", "NestHost")) {
            with(name + " number", it -> it.attribute(name, it.number(1)));
            with(name + " long", it -> it.attribute(name, 1, 1));
        }
        for (String name : List.of("NestMembers", "PermittedSubclasses", "InnerClasses", "BootstrapMethods", "Record")) {
            with(name + " twice", it -> it.attribute(name, 0).attribute(name, 0));
        }
        with("deprecated", it -> it.attribute("Deprecated", 0));
        with("own member", it -> it.attribute("InnerClasses", 1, it.type("A"), it.type("A"), 0, 0));
        with("enclosed", it -> it.attribute("EnclosingMethod", it.type("B"), it.type("B")));
        with("both nests", it -> it.attribute("NestHost", it.type("B")).attribute("NestMembers", 0));
        with("final and sealed", it -> it.flags(FINAL).attribute("PermittedSubclasses", 0));
        with("component", it -> it.attribute("Record", 1, it.utf8("x"), it.utf8("V"), 0));

        fails("escaping verification",
                () -> new Loader().define("A", newClass("A", "jdk/internal/reflect/MagicAccessorImpl").bytes()));
    }
}
