// modes: default
import static support.Asm.INTERFACE;
import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Asm.newClass;
import static support.Asm.newInterface;
import static support.Out.show;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import support.Asm;
import support.Loader;

/** What reflection makes of the conventions of old compilers, and of attributes that are newer than their file. */
public class OldClassFiles {
    /** Puts the same attribute on a class, a field and a method. */
    static Class<?> marked(Asm type, String attribute, int... values) throws ClassNotFoundException {
        type.attribute(attribute, values)
                .memberAttribute(attribute, values).field(PUBLIC | STATIC, "x", "Ljava/lang/Object;")
                .memberAttribute(attribute, values).function("f()V", "return");
        return new Loader(type).loadClass(type.name);
    }

    static void synthetic(int version) throws ReflectiveOperationException {
        Class<?> type = marked(newClass("A").version(version), "Synthetic");
        Field field = type.getField("x");
        Method method = type.getMethod("f");
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        show("synthetic", version, type.getModifiers(), field.getModifiers(), method.getModifiers(),
                lookup.revealDirect(lookup.unreflectGetter(field)).getModifiers(),
                lookup.revealDirect(lookup.unreflect(method)).getModifiers());
    }

    static void annotated(int version) throws ReflectiveOperationException {
        Asm asm = newClass("A").version(version);
        Class<?> type = marked(asm, "RuntimeVisibleAnnotations", 1, asm.utf8("Ljava/lang/Deprecated;"), 0);
        show("annotated", version, type.getAnnotations().length, type.getField("x").getAnnotations().length,
                type.getMethod("f").getAnnotations().length);
    }

    static void generic(int version) throws ReflectiveOperationException {
        Asm asm = newClass("A").version(version);
        Class<?> type = marked(asm, "Signature", asm.utf8("Ljava/lang/ThreadLocal<Ljava/lang/String;>;"));
        show("generic", version, type.getGenericSuperclass(), type.getField("x").getGenericType());
    }

    static void nested(int version) throws ReflectiveOperationException {
        Asm type = newInterface("A$I").version(version).attribute("Synthetic");
        type.attribute("InnerClasses", 1, type.type("A$I"), type.type("A"), type.utf8("I"), STATIC | INTERFACE);
        show("nested", version, new Loader(type).loadClass("A$I").getModifiers());
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int version : new int[] {45, 48}) {
            synthetic(version);
            annotated(version);
            generic(version);
            nested(version);
        }
        synthetic(49);
        synthetic(61);
        annotated(49);
        generic(49);
        nested(49);
    }
}
