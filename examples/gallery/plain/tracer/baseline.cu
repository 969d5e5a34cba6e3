#define INLINE __device__ __forceinline__

constexpr int BOUNCES = 6;
constexpr float NEAREST = 0.002f;
constexpr unsigned METAL = 2, GLASS = 3;

struct __align__(16) Sphere { float3 centre; float radius; float3 colour; unsigned material; };
struct __align__(16) Node { float3 low; int first; float3 high; int count; };

INLINE float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
INLINE float3 operator*(float3 a, float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
INLINE float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
INLINE float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

struct Exact {
    static INLINE float divide(float a, float b) { return a / b; }
    static INLINE float root(float a) { return sqrtf(a); }
    static INLINE float inverse_root(float a) { return 1.0f / sqrtf(a); }
};

// The instructions that `--use_fast_math` would choose.
struct Fast {
    static INLINE float divide(float a, float b) {
        asm("div.approx.ftz.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        return a;
    }
    static INLINE float root(float a) {
        asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(a));
        return a;
    }
    static INLINE float inverse_root(float a) {
        asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(a));
        return a;
    }
};

template <class Math> INLINE float3 unit(float3 a) { return a * Math::inverse_root(dot(a, a)); }

INLINE float uniform(unsigned& state) {
    state = state * 1664525 + 1013904223;
    return ((state ^ (state >> 15)) * 0x85ebca6b >> 8) / 16777216.0f;
}

template <class Math>
INLINE int first_hit(const Node* nodes, const Sphere* spheres, float3 origin, float3 way, float& distance) {
    float3 inverse = {Math::divide(1.0f, way.x), Math::divide(1.0f, way.y), Math::divide(1.0f, way.z)};
    int stack[16], depth = 1, hit = -1;
    stack[0] = 0;
    while (depth > 0) {
        Node node = nodes[stack[--depth]];
        float3 a = (node.low - origin) * inverse, b = (node.high - origin) * inverse;
        float enters = fmaxf(fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fminf(a.z, b.z)), 0.0f);
        float leaves = fminf(fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z)), distance);
        if (enters > leaves) continue;
        if (node.count == 0) {
            stack[depth++] = node.first;
            stack[depth++] = node.first + 1;
        }
        for (int i = node.first; i < node.first + node.count; i++) {
            Sphere sphere = spheres[i];
            float3 offset = sphere.centre - origin;
            float middle = dot(offset, way);
            float square = middle * middle + (sphere.radius * sphere.radius - dot(offset, offset));
            if (square > 0.0f) {
                float half = Math::root(square);
                float along = middle - half > NEAREST ? middle - half : middle + half;
                if (along > NEAREST && along < distance) distance = along, hit = i;
            }
        }
    }
    return hit;
}

template <class Math> INLINE float3 scatter(float3 way, float3 normal, unsigned material, unsigned& state) {
    float x = uniform(state), y = uniform(state), z = uniform(state);
    float3 noise = unit<Math>({x - 0.5f, y - 0.5f, z - 0.5f});
    float cosine = dot(way, normal);
    float3 mirrored = normal * (-2.0f * cosine) + way;
    if (material == METAL) return noise * 0.1f + mirrored;
    if (material != GLASS) return noise * 0.99f + normal;
    float ratio = cosine < 0.0f ? 1.0f / 1.5f : 1.5f;
    float square = ratio * ratio * (cosine * cosine - 1.0f) + 1.0f;
    if (square < 0.0f) return mirrored;
    return normal * (copysignf(Math::root(square), cosine) - ratio * cosine) + way * ratio;
}

template <class Math> INLINE float3 trace(const Node* nodes, const Sphere* spheres, float3 way, unsigned& state) {
    const float endless = __int_as_float(0x7f800000);
    float3 origin = {0.0f, 4.0f, 12.0f}, light = {1.0f, 1.0f, 1.0f};
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        way = unit<Math>(way);
        float distance = way.y < 0.0f ? Math::divide(-origin.y, way.y) : endless;
        int hit = first_hit<Math>(nodes, spheres, origin, way, distance);
        if (distance == endless) return light;
        origin = way * distance + origin;
        float3 normal = {0.0f, 1.0f, 0.0f}, colour = {0.5f, 0.5f, 0.5f};
        unsigned material = 0;
        if (hit >= 0) {
            Sphere sphere = spheres[hit];
            normal = unit<Math>(origin - sphere.centre), colour = sphere.colour, material = sphere.material;
        }
        light = light * colour;
        way = scatter<Math>(way, normal, material, state);
    }
    return {0.0f, 0.0f, 0.0f};
}

template <class Math>
INLINE void draw(const Node* nodes, const Sphere* spheres, float3* image, int rows, int cols, int samples) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || col >= cols) return;
    unsigned state = unsigned(row * cols + col) * 0x9e3779b1;
    float3 sum = {0.0f, 0.0f, 0.0f};
    for (int sample = 0; sample < samples; sample++) {
        float x = Math::divide(col + uniform(state), cols);
        float y = Math::divide(row + uniform(state), cols);
        sum = sum + trace<Math>(nodes, spheres, {x - 0.5f, -y, -1.0f}, state);
    }
    float3 mean = {Math::divide(sum.x, samples), Math::divide(sum.y, samples), Math::divide(sum.z, samples)};
    image[row * cols + col] = mean;
}

extern "C" __global__ void __launch_bounds__(128) render(const Node* __restrict__ nodes,
    const Sphere* __restrict__ spheres, float3* __restrict__ image, int rows, int cols, int samples) {
    draw<Exact>(nodes, spheres, image, rows, cols, samples);
}

extern "C" __global__ void __launch_bounds__(128) render_fast(const Node* __restrict__ nodes,
    const Sphere* __restrict__ spheres, float3* __restrict__ image, int rows, int cols, int samples) {
    draw<Fast>(nodes, spheres, image, rows, cols, samples);
}
