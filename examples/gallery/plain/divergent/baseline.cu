extern "C" __global__ void mandelbrot(unsigned* __restrict__ output, int rows, int cols, float pitch, unsigned limit) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && col < cols) {
        float real = fmaf(col, pitch, -2.0f), imaginary = fmaf(row, pitch, -1.5f), x = 0.0f, y = 0.0f;
        unsigned steps = 0;
        while (steps < limit && fmaf(x, x, y * y) <= 4.0f) {
            float next = fmaf(x, x, fmaf(-y, y, real));
            y = fmaf(2.0f * x, y, imaginary);
            x = next;
            steps++;
        }
        output[row * cols + col] = steps;
    }
}

extern "C" __global__ void collatz(unsigned* __restrict__ output, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        unsigned steps = 0;
        for (unsigned long long number = i + 1; number > 1; steps++) {
            number = number % 2 == 0 ? number / 2 : 3 * number + 1;
        }
        output[i] = steps;
    }
}
