/** Allocation: short-lived trees beside a persistent search tree that is updated by copying paths. */
public class Trees {
    record Node(Node left, int key, Node right) {}

    static Node build(int low, int high) {
        int middle = (low + high) >>> 1;
        return low >= high ? null : new Node(build(low, middle), middle, build(middle + 1, high));
    }

    static Node refresh(Node node, int key) {
        if (key == node.key) {
            return new Node(node.left, key, node.right);
        }
        return key < node.key
                ? new Node(refresh(node.left, key), node.key, node.right)
                : new Node(node.left, node.key, refresh(node.right, key));
    }

    static long sum(Node node) {
        return node == null ? 0 : sum(node.left) + node.key + sum(node.right);
    }

    public static void main(String[] args) {
        int size = 1 << 19;
        Node lasting = build(0, size);
        long total = 0;
        int key = 1;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            total += sum(build(0, 1 << 4 + round % 14));
            for (int i = 0; i < 100; i++) {
                key = (key * 1103515245 + 12345) & (size - 1);
                lasting = refresh(lasting, key);
            }
        }
        System.out.println(total + sum(lasting));
    }
}
