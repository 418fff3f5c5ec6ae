package support;

import java.nio.charset.StandardCharsets;
import java.util.List;

/** A growing sequence of big-endian values. */
final class Bytes {
    private final StringBuilder latin1 = new StringBuilder();

    Bytes u1(int... values) {
        for (int value : values) {
            latin1.append((char) (value & 0xFF));
        }
        return this;
    }

    Bytes u2(int... values) {
        for (int value : values) {
            u1(value >> 8, value);
        }
        return this;
    }

    Bytes u4(int value) {
        return u2(value >> 16, value);
    }

    Bytes ascii(String text) {
        latin1.append(text);
        return this;
    }

    Bytes add(Bytes other) {
        latin1.append(other.latin1);
        return this;
    }

    /** Adds a count and then the items. */
    Bytes table(List<Bytes> items) {
        u2(items.size());
        for (Bytes item : items) {
            add(item);
        }
        return this;
    }

    int size() {
        return latin1.length();
    }

    byte[] toArray() {
        return toString().getBytes(StandardCharsets.ISO_8859_1);
    }

    @Override
    public String toString() {
        return latin1.toString();
    }
}
