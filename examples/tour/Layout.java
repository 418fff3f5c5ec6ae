/** Where fields lie in an object, and where a {@code long} lies in a frame. Prints true. */
public class Layout {
    static class Base {
        boolean ready = true;
    }

    static class Mixed extends Base {
        boolean done;
        char letter = 'A';
        int count = 0x11223344;
        long total = -1;
        Mixed next;
    }

    public static void main(String[] args) {
        long wide = 1L << 40;
        Mixed mixed = new Mixed();
        mixed.next = new Mixed();
        boolean[] flags = {true, false, true};
        int hash = mixed.hashCode(); // the header holds the hash from here on
        System.out.println(flags[0] && wide > hash);
    }
}
