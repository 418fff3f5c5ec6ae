/** What is reachable survives a collection, and moves; the rest does not. Prints 2. */
public class Collecting {
    static class Node {
        int value;
        Node next;

        Node(int value, Node next) {
            this.value = value;
            this.next = next;
        }
    }

    static Node list;

    public static void main(String[] args) {
        list = new Node(1, new Node(2, null));
        Node garbage = new Node(3, list);
        garbage = null; // collect before this line, and again after it
        System.out.println(list.next.value);
    }
}
