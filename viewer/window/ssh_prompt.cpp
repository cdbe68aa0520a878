#include "viewer/window/ssh_prompt.hpp"

#include <QApplication>
#include <QFile>
#include <QInputDialog>
#include <QLabel>
#include <QMessageBox>
#include <cstdio>

namespace landfall::viewer {
namespace {

constexpr const char* prompting_variable = "LANDFALL_ASKPASS";

}  // namespace

void offer_dialogs_to_ssh() {
  if (qEnvironmentVariableIsEmpty("SSH_ASKPASS")) {
    qputenv("SSH_ASKPASS", QFile::encodeName(QApplication::applicationFilePath()));
    qputenv(prompting_variable, "1");
  }
  if (qEnvironmentVariableIsEmpty("SSH_ASKPASS_REQUIRE")) {
    qputenv("SSH_ASKPASS_REQUIRE", "prefer");
  }
}

bool is_started_by_ssh() {
  return qEnvironmentVariableIsSet(prompting_variable);
}

int answer_ssh(const QString& prompt) {
  const QString title = "Landfall: ssh";
  // ssh(1): "confirm" wants only a status, and "none" is a notice that ssh itself ends.
  if (const QString kind = qEnvironmentVariable("SSH_ASKPASS_PROMPT"); !kind.isEmpty()) {
    QMessageBox box(QMessageBox::Question, title, {},
                    kind == "confirm" ? QMessageBox::Yes | QMessageBox::No : QMessageBox::Ok);
    box.setTextFormat(Qt::PlainText);
    box.setText(prompt);
    return box.exec() == QMessageBox::No ? EXIT_FAILURE : EXIT_SUCCESS;
  }
  QInputDialog dialog;
  dialog.setWindowTitle(title);
  dialog.setTextEchoMode(prompt.contains("(yes/no") ? QLineEdit::Normal : QLineEdit::Password);
  dialog.setLabelText(prompt);
  dialog.findChild<QLabel*>()->setTextFormat(Qt::PlainText);
  if (dialog.exec() != QDialog::Accepted) {
    return EXIT_FAILURE;
  }
  std::puts(dialog.textValue().toLocal8Bit().constData());
  return EXIT_SUCCESS;
}

}  // namespace landfall::viewer
