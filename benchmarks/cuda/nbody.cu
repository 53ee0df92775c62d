struct Body {
    float x, y, z, mass, vx, vy, vz;
};

extern "C" __global__ void nbody(const Body* __restrict__ bodies, Body* __restrict__ next, float dt,
                                 int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Body body = bodies[i];

    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int j = 0; j < n; ++j) {
        float dx = bodies[j].x - body.x, dy = bodies[j].y - body.y, dz = bodies[j].z - body.z;
        float squared = dx * dx + dy * dy + dz * dz + 0.01f;
        float scale = bodies[j].mass / (squared * sqrtf(squared));
        ax += dx * scale;
        ay += dy * scale;
        az += dz * scale;
    }
    body.vx += ax * dt;
    body.vy += ay * dt;
    body.vz += az * dt;
    body.x += body.vx * dt;
    body.y += body.vy * dt;
    body.z += body.vz * dt;
    next[i] = body;
}
