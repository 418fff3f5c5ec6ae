package support;

/** Folds many results into one number that depends on each of them and on their order. */
public final class Digest {
    private long state;

    public void add(long value) {
        state = (state ^ value) * 0x9E3779B97F4A7C15L + 1;
        state ^= state >>> 29;
    }

    /** Tells the zeros apart, but not one NaN from another: the specification leaves their bits open. */
    public void add(double value) {
        add(Double.doubleToLongBits(value));
    }

    public void add(boolean value) {
        add(value ? 1 : 0);
    }

    @Override
    public String toString() {
        return Long.toHexString(state);
    }
}
