#include "graph/program.h"

#include "base/text.h"

namespace ocellus {

void appendText(std::string& out, const Program& program) {
  std::string instructions;
  for (const Instruction& instruction : program) {
    std::string arguments;
    for (const Register argument : instruction.used()) {
      appendItem(arguments, text(argument.isOperand ? "$" : "#", argument.index));
    }
    appendItem(instructions, text(infoOf(instruction.function).name, "(", arguments, ")"), "; ");
  }
  out += text("{", instructions, "}");
}

}  // namespace ocellus
