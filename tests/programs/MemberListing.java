// options: --add-opens java.base/java.lang.invoke=ALL-UNNAMED
// modes: default
import static support.Internals.call;
import static support.Out.show;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** The natives of {@code MethodHandleNatives} that the library declares but does not itself reach. */
public class MemberListing {
    static final String NATIVES = "java.lang.invoke.MethodHandleNatives";

    static class Base {
        int inherited;

        void overloaded() {}
    }

    static class Derived extends Base {
        static long own;

        Derived(int unused) {}

        static void overloaded(int unused) {}
    }

    /** Its methods' call sites have four static arguments. */
    record Pair(int left, String right) {}

    /** The index of the first {@code CONSTANT_InvokeDynamic} in the pool of {@link Pair}, which has no wide entry. */
    static int firstCallSite() throws IOException {
        try (var in = new DataInputStream(Pair.class.getResourceAsStream("MemberListing$Pair.class"))) {
            in.skipNBytes(10);
            for (int index = 1; ; index++) {
                switch (in.readByte()) {
                    case 18 -> {
                        return index;
                    }
                    case 1 -> in.readUTF();
                    case 7, 8, 16 -> in.skipNBytes(2);
                    case 15 -> in.skipNBytes(3);
                    default -> in.skipNBytes(4);
                }
            }
        }
    }

    static void expect(List<?> found, String expected) {
        if (!found.toString().equals(expected)) {
            throw new AssertionError(found + " is not " + expected);
        }
    }

    static List<?> arguments(int start, int end, boolean resolve) throws IOException {
        Object[] buffer = new Object[1 + end - start];
        int[] info = {4, firstCallSite()};
        call(NATIVES, "copyOutBootstrapArguments", Pair.class, info, start, end, buffer, 1, resolve, "?");
        return Arrays.asList(buffer);
    }

    static List<?> members(String query, Object... arguments) {
        var found = (List<?>) call(call("java.lang.invoke.MemberName", "getFactory"), query, arguments);
        return found.stream().map(member -> (String) call(member, "getName")).sorted().toList();
    }

    public static void main(String[] args) throws IOException {
        show("call site", firstCallSite());
        // HotSpot is no oracle here: it crashes in one native, and drops members in the other.
        if (!System.getProperty("java.vm.name").contains("Siphon")) {
            return;
        }
        expect(arguments(-3, 0, false), "[null, toString, (Pair)String, 4]");
        expect(arguments(3, 4, false), "[null, ?]");
        expect(arguments(1, 4, true), "[null, left;right, MethodHandle(Pair)int, MethodHandle(Pair)String]");
        expect(arguments(3, 4, false), "[null, MethodHandle(Pair)String]");
        if (Runtime.version().feature() == 17) {
            expect(members("getFields", Derived.class, false, null), "[own]");
            expect(members("getConstructors", Derived.class, null), "[<init>]");
            expect(members("getMethods", Derived.class, false, "overloaded", null, null), "[overloaded]");
        }
    }
}
