import static support.Out.attempt;
import static support.Out.show;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import support.Asm;
import support.Loader;

/** Dynamically computed constants and call sites: resolved lazily, once, and failing the same way each time. */
public class DynamicConstants {
    static final String LOOKUP = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static final String CONSTANT =
            "DynamicConstants.constant" + LOOKUP + "Ljava/lang/Class;[Ljava/lang/Object;)Ljava/lang/Object;";
    static final String SITE =
            "DynamicConstants.site" + LOOKUP + "Ljava/lang/invoke/MethodType;I)Ljava/lang/invoke/CallSite;";

    static int sites;

    public static Object constant(Lookup lookup, String name, Class<?> type, Object... arguments) {
        show("  bootstrap", lookup.lookupClass(), name, type, arguments);
        return switch (name) {
            case "null" -> null;
            case "long" -> 1L << 40;
            case "double" -> 2.5;
            case "byte" -> (byte) -3;
            case "boolean" -> true;
            case "exception" -> throw new IllegalStateException();
            case "error" -> throw new InternalError();
            default -> name;
        };
    }

    public static CallSite site(Lookup lookup, String name, MethodType type, int base) {
        show("  link", name, type, base);
        return switch (name) {
            case "null" -> null;
            case "mistyped" -> new ConstantCallSite(MethodHandles.constant(String.class, ""));
            default -> new ConstantCallSite(MethodHandles.constant(int.class, base * ++sites));
        };
    }

    public static void main(String[] args) throws Throwable {
        Asm asm = Asm.newClass("Dynamic");
        String[][] constants = {
            {"text", "Ljava/lang/String;", "a"}, {"null", "Ljava/lang/Object;", "a"}, {"long", "J", "l"},
            {"double", "D", "d"}, {"byte", "B", "i"}, {"boolean", "Z", "i"}, {"exception", "I", "i"},
            {"error", "I", "i"}, {"mistyped", "Ljava/lang/Integer;", "a"},
        };
        for (String[] constant : constants) {
            String load = "ld".contains(constant[2]) ? "ldc2_w " : "ldc_w ";
            int index = asm.dynamic(constant[0] + ":" + constant[1], CONSTANT);
            asm.function(constant[0] + "()" + constant[1], load + index + " " + constant[2] + "return");
        }
        int handle = asm.handle(Asm.REF_INVOKE_STATIC, "java/lang/Math.abs(I)I");
        int nested = asm.dynamic("outer:Ljava/lang/Object;", CONSTANT, asm.number(4), asm.string("s"), asm.type("[I"),
                asm.methodType("(J)V"), handle, asm.dynamic("long:J", CONSTANT), asm.dynamic("null:[I", CONSTANT));
        asm.function("nested()Ljava/lang/Object;", "ldc_w " + nested + " areturn");
        asm.function("handle()I",
                "ldc_w " + handle + " bipush -9 invokevirtual java/lang/invoke/MethodHandle.invokeExact(I)I ireturn");
        asm.function("absentHandle()Ljava/lang/Object;",
                "ldc_w " + asm.handle(Asm.REF_INVOKE_STATIC, "java/lang/Math.absent()V") + " areturn");
        asm.function("absentType()Ljava/lang/Object;", "ldc_w " + asm.methodType("()LAbsent;") + " areturn");

        // Two instructions that share a constant pool entry are still two call sites.
        String call = "invokedynamic " + asm.dynamic("site()I", SITE, asm.number(10));
        asm.function("twoSites()I", call + " " + call + " iadd ireturn");
        asm.function("nullSite()I", "invokedynamic " + asm.dynamic("null()I", SITE, asm.number(0)) + " ireturn");
        asm.function("badSite()I", "invokedynamic " + asm.dynamic("mistyped()I", SITE, asm.number(0)) + " ireturn");

        Loader loader = new Loader(asm);
        show("loaded", Class.forName("Dynamic", true, loader));
        String names = "text null long double byte boolean exception error mistyped nested handle absentHandle"
                + " absentType twoSites nullSite badSite";
        for (String name : names.split(" ")) {
            attempt(name, () -> loader.call("Dynamic", name));
            try {
                show("  again", loader.call("Dynamic", name));
            } catch (Error e) {
                show("  again", e.getClass());
            }
        }
    }
}
