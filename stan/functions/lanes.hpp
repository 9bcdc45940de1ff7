// Several numbers side by side, as wide as the processor allows.
//
// Eigen's arrays cannot be widened here: that changes their layout, which CmdStan's own compiled
// part shares. The compiler's vectors can, and the choice is made when the program runs.
#include <Eigen/Core>

#include <cmath>

namespace taste {

#ifdef __x86_64__
constexpr int LANES = 8;
#else
constexpr int LANES = 4;
#endif
typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef int Bits __attribute__((vector_size(4 * LANES)));
typedef double Doubles __attribute__((vector_size(8 * LANES)));

// Each lane's numbers come from a place of its own.
template <typename Number, typename Wide, int Count>
void gather(const Number* (&places)[LANES], Wide (&into)[Count]) {
  for (int c = 0; c < Count; ++c) {
    Wide column;
    for (int lane = 0; lane < LANES; ++lane) column[lane] = places[lane][c];
    into[c] = column;
  }
}

inline Lanes each(float x) { return Lanes{} + x; }
inline Lanes single(const Doubles& x) { return __builtin_convertvector(x, Lanes); }
inline Lanes square(const Lanes& x) { return x * x; }
inline Lanes max(const Lanes& x, const Lanes& y) { return x > y ? x : y; }  // Passes on a NaN in y.

inline Lanes sqrt(Lanes x) {
  Eigen::Map<Eigen::Array<float, LANES, 1>> all(reinterpret_cast<float*>(&x));
  all = all.sqrt();
  return x;
}

// Splits off the power of 2 that leaves x near 1, where log x = 2 atanh((x - 1) / (x + 1)).
// The last term makes a NaN of what has no finite logarithm, so that the sampler turns back.
inline Lanes log(const Lanes& x) {
  const Bits power = ((Bits)x - (Bits)each(M_SQRT1_2)) >> 23;
  const Lanes near = (Lanes)((Bits)x - (power << 23)), s = (near - 1) / (near + 1), q = s * s;
  const Lanes series = 2 + q * (2.0f / 3 + q * (2.0f / 5 + q * (2.0f / 7 + q * (2.0f / 9))));
  return s * series + float(M_LN2) * __builtin_convertvector(power, Lanes) + (Lanes)~((x > 0) & (x < INFINITY));
}

// For x from -80 to 0: a power of 2, times Taylor's series for the rest.
inline Lanes exp(const Lanes& x) {
  const Bits power = __builtin_convertvector(x * float(M_LOG2E) - 0.5f, Bits);
  const Lanes rest = x - float(M_LN2) * __builtin_convertvector(power, Lanes);
  Lanes series = each(1);
  for (float n = 7; n > 0; --n) series = 1 + series * (rest * (1 / n));
  return series * (Lanes)((power + 127) << 23);
}

// Without fused multiply-adds, both ways round alike, so a seed gives the same draws on either.
// Clang does not inline all that is called, and the two ways pass vectors differently.
template <auto function, typename... Arguments>
[[gnu::flatten]] double at_full_width(Arguments&&... arguments) {
#if defined(__x86_64__) && !defined(__clang__)
  if (__builtin_cpu_supports("avx2")) {
    return [&]() __attribute__((target("avx2"), flatten)) { return function(arguments...); }();
  }
#endif
  return function(arguments...);
}

}  // namespace taste
