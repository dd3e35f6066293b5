// A member of RunningSum. A visitor of Block that was written for 0.1.0 has no case for that block,
// which no design of that release has. With this conversion the visitor still compiles.
operator struct Rounder &() const {
  throw Error("this program's visitor has no case for a RunningSum block");
}
