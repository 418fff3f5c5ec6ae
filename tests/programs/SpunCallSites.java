import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

/** The call sites that the VM links itself: what a program can see of their classes, and every kind of conversion. */
public class SpunCallSites {
    interface Marker {}
    interface Narrow extends Supplier<CharSequence> { String get(); }
    interface Texts { Object apply(String text); }
    interface Generic<T> { T apply(T value); }
    interface Both extends Texts, Generic<String> {}
    interface Accidental extends Serializable { int get(); }
    interface Widening { double apply(byte b, char c, int i, long l, float f); }
    interface Announced {
        Object ANNOUNCEMENT = say("the interface is initialised");
        int get();
        default int twice() { return 2 * get(); }
        private int secret() { return 7; }
        default IntSupplier reveal() { return this::secret; }
    }

    record Empty() {}
    record All(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text, int[] none) {}
    record Pair(Noisy first, Noisy second) {}

    record Noisy(String name) {
        @Override public boolean equals(Object other) { return say("equals " + name) == null; }
        @Override public int hashCode() { say("hashCode " + name); return 3; }
        @Override public String toString() { say("toString " + name); return name.isEmpty() ? null : name; }
    }

    static Object say(Object line) {
        System.out.println(line);
        return null;
    }

    static double sum(short b, int c, long i, float l, double f) { return b + c + i + l + f; }
    static long same(long value) { return value; }
    static <T> T anything(T value) { return value; }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (ClassCastException | NullPointerException e) {
            say(e.getClass() + " in " + e.getStackTrace()[0].getMethodName());
        }
    }

    static void describe(Object lambda) {
        Class<?> type = lambda.getClass();
        var members = new TreeSet<String>();
        for (Field field : type.getDeclaredFields()) members.add(field.getModifiers() + field.getName() + field.getType());
        for (Method method : type.getDeclaredMethods()) {
            members.add(method.getModifiers() + method.getName() + List.of(method.getParameterTypes()) + method.getReturnType());
        }
        for (Constructor<?> it : type.getDeclaredConstructors()) members.add(it.getModifiers() + "" + List.of(it.getParameterTypes()));
        say(type.getName().replaceAll("0x\\p{XDigit}+|\\d+", "#") + members + List.of(type.getInterfaces()));
        say(List.of(type.isHidden(), type.isSynthetic(), type.getModifiers(), type.getNestHost(),
                type.getProtectionDomain() == SpunCallSites.class.getProtectionDomain()));
    }

    static Object copy(Object lambda) throws Exception {
        Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        say((SerializedLambda) replace.invoke(lambda));
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(lambda);
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static Runnable constant() { return () -> {}; }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void lambdas(long wide, String text, char letter) throws Exception {
        say(constant() == constant());
        describe(constant());
        describe((Supplier<String>) () -> wide + text + letter);
        describe((Narrow & Marker) text::trim);
        describe((Both) it -> it);
        describe((Accidental) () -> 1);
        describe((Runnable & Serializable) () -> {});

        say(((Widening) SpunCallSites::sum).apply((byte) -1, 'a', 2, 3, 4.5f));
        say(((Function<Integer, Object>) SpunCallSites::same).apply(5).getClass());
        say(((Function<Character, Long>) SpunCallSites::same).apply('x'));
        say(((ToDoubleFunction<Byte>) SpunCallSites::anything).applyAsDouble((byte) 3));
        say(((IntFunction<Number>) SpunCallSites::anything).apply(4));
        say(((Predicate<Boolean>) SpunCallSites::anything).test(true));
        say(((Function<String, StringBuilder>) StringBuilder::new).apply(text).reverse());
        say(((ToIntFunction<List<?>>) List::size).applyAsInt(List.of(1, 2)));
        say(((Function<Comparable<?>, String>) Comparable::toString).apply(6));
        ((LongConsumer) SpunCallSites::same).accept(1);
        attempt(() -> ((Function) (Function<String, Integer>) String::length).apply(1));
        attempt(() -> ((Function<Long, Long>) SpunCallSites::same).apply(null));
        attempt(() -> ((Function<String, Integer>) String::length).apply(null));

        say("before the interface");
        Announced announced = () -> 4;
        say(announced.twice() + announced.reveal().getAsInt());
        say(((Supplier) copy((Supplier<String> & Serializable) () -> wide + text + letter)).get());
        say(((Function) copy((Function<List<?>, Integer> & Serializable) List::size)).apply(List.of()));
        say(((Supplier) copy((Supplier<Object> & Serializable) ArrayList::new)).get());
    }

    static void concatenations(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text, Object any) {
        String all = "<" + z + b + "," + c + s + i + "\0é" + l + f + d + text + any + ">";
        String[] results = {all, "" + z, "" + b, "" + c, "" + l, "" + f, "" + text, text + "!", "!" + any, text + any, i + text,
            "Ω" + i, i + "Ω", "\1" + i + "\2", c + "" + c, "\uD83D\uDE00" + text + "\uD83D"};
        for (String result : results) say(Arrays.toString(result.chars().toArray()));
        say(("" + text) == text);
    }

    static void records() {
        record Local(int value) {}
        All one = new All(true, (byte) -1, 'é', (short) 2, 3, 1L << 40, Float.NaN, -0.0, null, null);
        All other = new All(true, (byte) -1, 'é', (short) 2, 3, 1L << 40, Float.NaN, 0.0, null, null);
        All same = new All(true, (byte) -1, 'é', (short) 2, 3, 1L << 40, Float.NaN, -0.0, null, null);
        say(List.of(one, one.hashCode(), one.equals(other), one.equals(same), one.equals(null), one.equals("")));
        say(List.of(new Empty(), new Empty().hashCode(), new Empty().equals(new Empty()), new Local(1)));
        Pair pair = new Pair(new Noisy("a"), new Noisy(""));
        say(pair.equals(pair) + " " + pair.equals(new Pair(new Noisy("c"), new Noisy("d"))) + pair.hashCode());
        say(pair);
    }

    public static void main(String[] arguments) throws Exception {
        lambdas(1L << 33, " text ", 'x');
        concatenations(true, Byte.MIN_VALUE, 'c', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, 1e10f, -0.0, "text", null);
        concatenations(false, (byte) 0, 'Ω', (short) 1, 0, 7, Float.NaN, 1e-5, null, List.of("Ω"));
        records();
    }
}
