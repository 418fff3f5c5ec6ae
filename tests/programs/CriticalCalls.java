// jdk: 25
// options: --enable-native-access=ALL-UNNAMED
// modes: default gc compile-gc
import static java.lang.foreign.ValueLayout.*;
import static support.Out.show;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;

/** Downcalls that work on arrays in the heap while another thread collects. */
@SuppressWarnings("restricted")
public class CriticalCalls {
    static final MethodHandle MEMCPY = function("memcpy", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG));
    static volatile Object garbage;

    static MethodHandle function(String name, FunctionDescriptor descriptor, String... captured) {
        var linker = Linker.nativeLinker();
        var options = captured.length == 0
                ? new Linker.Option[] {Linker.Option.critical(true)}
                : new Linker.Option[] {Linker.Option.critical(true), Linker.Option.captureCallState(captured)};
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor, options);
    }

    public static void main(String[] args) throws Throwable {
        Thread allocator = Thread.ofPlatform().start(() -> {
            for (int i = 0; i < 20_000; i++) {
                garbage = new byte[10_000];
            }
        });
        var outside = Arena.global().allocate(8);
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            int[] from = {-1, i, 2 * i};
            int[] to = new int[2];
            MEMCPY.invokeExact(outside, MemorySegment.ofArray(from).asSlice(4), 8L);
            MEMCPY.invokeExact(MemorySegment.ofArray(to), outside, 8L);
            sum += to[0] + to[1];
        }
        allocator.join();
        show("copied", sum);

        int[] errno = new int[1];
        var close = function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), "errno");
        show("close", close.invoke(MemorySegment.ofArray(errno), -1), errno);
    }
}
