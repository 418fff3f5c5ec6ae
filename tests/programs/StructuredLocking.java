import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Out.attempt;
import static support.Out.show;

import support.Asm;
import support.Loader;

/** Code whose monitor entries and exits do not pair up within a frame (JVMS 2.11.10). */
public class StructuredLocking {
    static final int SYNCHRONIZED = 0x20;

    static void check(String label, int flags, String code, boolean callerHoldsSecond) {
        Object first = new Object();
        Object second = new Object();
        Loader loader = new Loader(Asm.newClass("Locks").old().method(PUBLIC | STATIC | flags,
                "run(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", code));
        synchronized (callerHoldsSecond ? second : new Object()) {
            attempt(label, () -> loader.call("Locks", "run", first, second));
            show("  held", Thread.holdsLock(first), Thread.holdsLock(second));
        }
    }

    public static void main(String[] args) {
        String done = " aconst_null areturn";
        check("crossed", 0, "aload_0 monitorenter aload_1 monitorenter aload_0 monitorexit aload_1 monitorexit" + done, false);
        check("return while holding", 0, "aload_0 monitorenter" + done, false);
        check("return while holding twice", SYNCHRONIZED, "aload_0 monitorenter aload_0 monitorenter" + done, false);
        check("throw while holding", 0, "aload_0 monitorenter aconst_null athrow", false);
        check("exit what was never entered", 0, "aload_0 monitorexit" + done, false);
        check("exit the caller's monitor", 0, "aload_1 monitorexit" + done, true);
    }
}
