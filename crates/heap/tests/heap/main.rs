mod capacity;
mod generations;
mod groups;
mod model;
mod parallel;
mod references;
mod world;
