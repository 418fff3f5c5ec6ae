import java.util.Random;

/** Numeric: double arithmetic on the fields of a few objects. */
public class NBody {
    static final class Body {
        double x, y, z, vx, vy, vz, mass;
    }

    static void advance(Body[] bodies, double dt) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x;
                double dy = a.y - b.y;
                double dz = a.z - b.z;
                double squared = dx * dx + dy * dy + dz * dz + 0.01;
                double pull = dt / (squared * Math.sqrt(squared));
                a.vx -= dx * b.mass * pull;
                a.vy -= dy * b.mass * pull;
                a.vz -= dz * b.mass * pull;
                b.vx += dx * a.mass * pull;
                b.vy += dy * a.mass * pull;
                b.vz += dz * a.mass * pull;
            }
        }
        for (Body body : bodies) {
            body.x += dt * body.vx;
            body.y += dt * body.vy;
            body.z += dt * body.vz;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        Body[] bodies = new Body[8];
        for (int i = 0; i < bodies.length; i++) {
            bodies[i] = new Body();
            bodies[i].x = random.nextDouble();
            bodies[i].y = random.nextDouble();
            bodies[i].z = random.nextDouble();
            bodies[i].mass = 1 + random.nextDouble();
        }
        for (int step = Integer.parseInt(args[0]); step > 0; step--) {
            advance(bodies, 1e-4);
        }
        System.out.println(bodies[0].x + " " + bodies[7].vz);
    }
}
