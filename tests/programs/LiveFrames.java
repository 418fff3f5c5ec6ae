// options: --add-opens java.base/java.lang=ALL-UNNAMED
// modes: xint
import static support.Internals.call;
import static support.Out.show;

import java.util.ArrayList;
import java.util.List;

/** The local variables and monitors that {@code LiveStackFrame} reports, and walks that take several batches. */
public class LiveFrames {
    static String locals(int narrow, long wide, String text, Object nothing) {
        StackWalker walker = (StackWalker) call("java.lang.LiveStackFrame", "getStackWalker");
        Object frame = walker.walk(frames -> frames.findFirst().get());
        Object[] slots = (Object[]) call(frame, "getLocals");
        show("locals", slots.length, ((Long) call(slots[0], "longValue")).intValue(),
                call(slots[2], "longValue"), slots[3], slots[4]);
        return narrow + text + wide + nothing;
    }

    static synchronized void monitors(String outer, String inner) {
        StackWalker walker = (StackWalker) call("java.lang.LiveStackFrame", "getStackWalker");
        synchronized (outer) {
            synchronized (inner) {
                walker.forEach(frame -> show("monitors", List.of((Object[]) call(frame, "getMonitors"))));
            }
        }
    }

    static List<String> descend(int depth) {
        if (depth > 0) {
            return descend(depth - 1);
        }
        List<String> names = new ArrayList<>();
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .forEach(frame -> names.add(frame + frame.getDescriptor() + frame.getByteCodeIndex()));
        return names;
    }

    public static void main(String[] args) {
        locals(-7, 1L << 40, "text", null);
        synchronized ("main") {
            monitors("outer", "inner");
        }
        for (int depth = 0; depth < 120; depth++) {
            List<String> names = descend(depth);
            show("depth", names.size(), names.hashCode());
        }
    }
}
