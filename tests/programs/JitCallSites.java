import static java.lang.invoke.MethodType.methodType;
import static support.Out.frames;
import static support.Out.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.reflect.Field;
import support.Hot;

/** Values that a compiler treats as constants, and what happens when one changes after all. */
public class JitCallSites {
    static final MutableCallSite SITE = new MutableCallSite(find("twice"));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle GUARDED = POINT.guardWithTest(find("twice"), find("negate"));

    /** Differs in every process, so machine code that outlives one must not hold it. */
    static final long LAUNCH = System.nanoTime();
    static final boolean ODD_LAUNCH = (LAUNCH >> 10 & 1) == 1;
    static final Object IDENTITY = new Object();
    static final int[] TABLE = {1};
    static final Holder HOLDER = new Holder(1);
    static long launchCopy = LAUNCH;
    static int hashCopy = IDENTITY.hashCode();

    static final class Holder {
        final int value;

        Holder(int value) {
            this.value = value;
        }
    }

    static MethodHandle find(String name) {
        try {
            return MethodHandles.lookup().findStatic(JitCallSites.class, name, methodType(long.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long twice(int i) {
        if (i == -1) {
            SITE.setTarget(find("negate"));
        }
        return 2L * i;
    }

    static long negate(int i) {
        return -i + 0 / (i + 2);
    }

    static long call(int i) {
        try {
            return (long) INVOKER.invokeExact(i) * 1000 + (long) INVOKER.invokeExact(3) + (long) GUARDED.invokeExact(5);
        } catch (Throwable thrown) {
            show("  through inlined handles", frames(thrown));
            return 0;
        }
    }

    static long constants(int i) {
        boolean current = LAUNCH == launchCopy && ODD_LAUNCH == ((launchCopy >> 10 & 1) == 1);
        return (current && IDENTITY.hashCode() == hashCopy ? 100 : 0) + TABLE[0] * 10 + HOLDER.value;
    }

    public static void main(String[] args) throws Exception {
        Hot.run("first target", JitCallSites::call);
        show("retargeted from inside", call(-1));
        Hot.run("second target", JitCallSites::call);
        SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
        show("switched", call(1), call(-2));

        Hot.run("constants", JitCallSites::constants);
        TABLE[0] = 2;
        Field value = Holder.class.getDeclaredField("value");
        value.setAccessible(true);
        value.setInt(HOLDER, 3);
        show("contents are not constant", constants(0));
    }
}
