// Exceptions, iostreams and static objects, on stdin. An input that starts with "BUG" is never caught.
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Journal {
  std::vector<std::string> lines;
  ~Journal() {
    if (lines.size() != 1) std::abort();
  }
} journal;

void parse(const std::string& text) {
  if (text.rfind("BUG", 0) == 0) throw std::logic_error{text};
  if (text.size() % 2 == 0) throw std::runtime_error{text};
}

}  // namespace

int main() {
  std::ios::sync_with_stdio(false);
  journal.lines.emplace_back(std::istreambuf_iterator<char>{std::cin}, std::istreambuf_iterator<char>{});
  if ((std::cout.flags() & std::ios::hex) != 0) std::abort();
  try {
    parse(journal.lines[0]);
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << std::endl;
  }
  std::cout << std::hex << journal.lines[0].size() << '\n';
}
