/** Allocation: a ray tracer whose small immutable vectors mostly never escape. */
public class Rays {
    record Vector(double x, double y, double z) {
        Vector plus(Vector other) {
            return new Vector(x + other.x, y + other.y, z + other.z);
        }

        Vector times(double factor) {
            return new Vector(x * factor, y * factor, z * factor);
        }

        Vector minus(Vector other) {
            return plus(other.times(-1));
        }

        double dot(Vector other) {
            return x * other.x + y * other.y + z * other.z;
        }

        Vector unit() {
            return times(1 / Math.sqrt(dot(this)));
        }
    }

    record Sphere(Vector centre, double radius) {
        double distance(Vector origin, Vector direction) {
            Vector offset = centre.minus(origin);
            double along = offset.dot(direction);
            double gap = along * along - offset.dot(offset) + radius * radius;
            return gap < 0 ? -1 : along - Math.sqrt(gap);
        }
    }

    static final Vector LIGHT = new Vector(1, 2, -2).unit();

    static double trace(Sphere[] scene, Vector origin, Vector direction, int bounces) {
        Sphere nearest = null;
        double least = Double.MAX_VALUE;
        for (Sphere sphere : scene) {
            double distance = sphere.distance(origin, direction);
            if (distance > 1e-6 && distance < least) {
                least = distance;
                nearest = sphere;
            }
        }
        if (nearest == null) {
            return 0.1;
        }
        Vector point = origin.plus(direction.times(least));
        Vector normal = point.minus(nearest.centre()).unit();
        double shade = Math.max(0, normal.dot(LIGHT));
        Vector reflected = direction.minus(normal.times(2 * direction.dot(normal)));
        return bounces == 0 ? shade : shade + 0.5 * trace(scene, point, reflected, bounces - 1);
    }

    public static void main(String[] args) {
        Sphere[] scene = new Sphere[16];
        for (int i = 0; i < scene.length; i++) {
            scene[i] = new Sphere(new Vector(i % 4 - 1.5, i / 4 - 1.5, 4 + i % 3), 0.55);
        }
        double total = 0;
        for (int frame = Integer.parseInt(args[0]); frame > 0; frame--) {
            Vector eye = new Vector(frame % 10 * 0.01, 0, 0);
            for (int y = -128; y < 128; y++) {
                for (int x = -128; x < 128; x++) {
                    total += trace(scene, eye, new Vector(x, y, 256).unit(), 4);
                }
            }
        }
        System.out.println(total);
    }
}
