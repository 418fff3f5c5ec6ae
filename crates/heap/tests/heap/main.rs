mod capacity;
mod generations;
mod model;
mod references;
mod world;
