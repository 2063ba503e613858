// A small yaml-cpp reader: parses the file named and prints it back.

#include <yaml-cpp/yaml.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    std::cout << YAML::LoadFile(argv[1]) << '\n';
  } catch (const YAML::Exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
