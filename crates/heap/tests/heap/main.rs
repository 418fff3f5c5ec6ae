mod capacity;
mod generations;
mod groups;
mod model;
mod references;
mod world;
