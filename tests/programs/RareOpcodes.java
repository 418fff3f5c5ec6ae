// also: compile-gc
import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Out.attempt;
import static support.Out.show;

import java.util.function.IntUnaryOperator;
import support.Asm;
import support.Digest;
import support.Loader;

/** Instructions and shapes of code that javac seldom or never emits, run cold and then hot. */
public class RareOpcodes {
    static void check(String label, String code) throws Exception {
        Asm asm = Asm.newClass("Rare", Asm.OBJECT, "java/util/function/IntUnaryOperator").old()
                .field(PUBLIC, "flag", "Z").field(STATIC, "small", "B")
                .function("asBoolean(I)Z", "iload_0 ireturn").function("asByte(I)B", "iload_0 ireturn")
                .function("asChar(I)C", "iload_0 ireturn").function("asShort(I)S", "iload_0 ireturn")
                .method(PUBLIC, "applyAsInt(I)I", code);
        IntUnaryOperator function = (IntUnaryOperator) new Loader(asm).create("Rare");
        int[] cold = {function.applyAsInt(0), function.applyAsInt(7), function.applyAsInt(-98_302)};
        Digest hot = new Digest();
        for (int i = 0; i < 3000; i++) {
            hot.add(function.applyAsInt(i));
        }
        show(label, cold, hot);
    }

    /** Pushes values of the types in {@code before}, shuffles them, and folds those in {@code after} in order. */
    static void shuffle(String mnemonic, String before, String after) throws Exception {
        StringBuilder code = new StringBuilder("iconst_0 istore_2");
        for (int i = 0; i < before.length(); i++) {
            code.append(" iload_1 bipush ").append(i + 1).append(" iadd ").append(switch (before.charAt(i)) {
                case 'L' -> "i2l";
                case 'D' -> "i2d";
                case 'F' -> "i2f";
                case 'A' -> "iconst_3 iand newarray 10";
                default -> "nop";
            });
        }
        code.append(' ').append(mnemonic);
        for (int i = after.length() - 1; i >= 0; i--) {
            code.append(' ').append(switch (after.charAt(i)) {
                case 'L' -> "l2i";
                case 'D' -> "d2i";
                case 'F' -> "f2i";
                case 'A' -> "arraylength";
                default -> "nop";
            }).append(" iload_2 bipush 10 imul iadd istore_2");
        }
        check(String.join(" ", mnemonic, before), code.append(" iload_2 ireturn").toString());
    }

    public static void main(String[] args) throws Exception {
        shuffle("swap", "IA", "AI");
        shuffle("pop2", "IFA", "I");
        shuffle("pop2", "AD", "A");
        shuffle("dup_x1", "AF", "FAF");
        shuffle("dup_x2", "IAF", "FIAF");
        shuffle("dup_x2", "LA", "ALA");
        shuffle("dup2", "AI", "AIAI");
        shuffle("dup2", "D", "DD");
        shuffle("dup2_x1", "IAF", "AFIAF");
        shuffle("dup2_x1", "AL", "LAL");
        shuffle("dup2_x2", "IAFI", "FIIAFI");
        shuffle("dup2_x2", "AID", "DAID");
        shuffle("dup2_x2", "LAI", "AILAI");
        shuffle("dup2_x2", "LD", "DLD");

        check("wide", """
                iload_1 istore 256  iload_1 i2l lstore 257  iload_1 i2f fstore 259  iload_1 i2d dstore 260
                ldc 'four' astore 300  iinc 256 -30000  iinc 1 200  goto_w sum
                done: ireturn
                sum: iload 256 lload 257 l2i iadd fload 259 f2i iadd dload 260 d2i iadd iload_1 iadd
                aload 300 invokevirtual java/lang/String.length()I iadd goto_w done""");
        check("nested subroutines", """
                jsr outer jsr_w outer iload_1 ireturn
                outer: astore_2 iload_1 iconst_3 imul istore_1 jsr inner ret 2
                inner: astore 400 iinc 1 5 ret 400""");
        check("a slot whose type depends on the subroutine's caller", """
                iload_1 iconst_1 iand ifeq even
                iconst_5 newarray 10 astore_3 jsr allocate aload_3 arraylength ireturn
                even: iload_1 istore_3 jsr allocate iload_3 ireturn
                allocate: astore_2 iconst_1 newarray 8 pop ret 2""");
        check("subroutine as finally", """
                try: bipush 100 iload_1 iconst_3 irem idiv istore_3 end: jsr finally iload_3 iload_1 iadd ireturn
                handler: astore 4 jsr finally iload_1 ineg ireturn
                finally: astore_2 iinc 1 1 ret 2
                catch try end handler any""");
        check("subroutine that never returns", "jsr away iconst_0 ireturn away: pop iload_1 ireturn");
        check("half of a long overwritten", "lconst_1 lstore_2 iload_1 istore_3 ldc 'x' astore_2 iload_3 ireturn");
        check("this overwritten", "iload_1 istore_0 iinc 0 1 iload_0 ireturn");
        check("return with a full stack", "lconst_1 aload_0 dconst_1 iload_1 ireturn");
        check("handler before its range", """
                goto try  handler: pop iconst_m1 ireturn
                try: iconst_5 iload_1 iconst_1 iand idiv ireturn end:
                catch try end handler java/lang/ArithmeticException""");
        check("uninitialised object in a local", """
                new java/lang/StringBuilder astore_2 iconst_1 newarray 8 pop
                aload_2 invokespecial java/lang/StringBuilder.<init>()V
                aload_2 iload_1 invokevirtual java/lang/StringBuilder.append(I)Ljava/lang/StringBuilder;
                invokevirtual java/lang/StringBuilder.length()I ireturn""");
        check("comparison results as values", """
                iload_1 i2l lconst_1 lcmp iconst_3 imul  iload_1 i2f dup fdiv fconst_1 fcmpl iadd iconst_3 imul
                iload_1 i2d dup2 ddiv dconst_0 dcmpg iadd ireturn""");
        check("returns narrow", """
                iload_1 invokestatic Rare.asBoolean(I)Z iload_1 invokestatic Rare.asByte(I)B iadd
                iload_1 invokestatic Rare.asChar(I)C iadd iload_1 invokestatic Rare.asShort(I)S iadd ireturn""");
        check("fields narrow", """
                aload_0 iload_1 putfield Rare.flag:Z iload_1 putstatic Rare.small:B
                aload_0 getfield Rare.flag:Z getstatic Rare.small:B iadd ireturn""");
        check("boolean arrays narrow", "iconst_1 newarray 4 dup iconst_0 iload_1 bastore iconst_0 baload ireturn");
        check("monitors released out of order", """
                ldc 'a' monitorenter aload_0 monitorenter ldc 'a' monitorexit
                aload_0 invokestatic java/lang/Thread.holdsLock(Ljava/lang/Object;)Z aload_0 monitorexit ireturn""");
        attempt("exit of an unowned monitor", () -> Loader.run("ldc 'a' dup monitorexit areturn"));
        attempt("return holding a monitor", () -> Loader.run("ldc 'b' dup monitorenter areturn"));
        attempt("enter null", () -> Loader.run("aconst_null dup monitorenter areturn"));
    }
}
