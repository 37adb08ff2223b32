#include "vm/tables/package.h"

#include <minizip/unzip.h>

#include "vm/tables/rows.h"
#include "vm/tables/spool.h"

namespace flow::tables {
namespace {

// Sheets pack to about a tenth, and very regular ones to a fortieth. Deflate's best is a
// thousandth.
constexpr std::size_t kGreatestPacking = 200;
constexpr int kAnyLetterCase = 2;

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

unzFile open_archive(std::FILE* file) {
  zlib_filefunc64_def functions{};
  fill_fopen64_filefunc(&functions);
  functions.opaque = file;
  functions.zopen64_file = [](void* opened, const void*, int) { return opened; };
  functions.zclose_file = [](void*, void*) { return 0; };
  return unzOpen2_64("", &functions);
}

}  // namespace

void refuse_workbook(std::string_view why) {
  refuse("this is not a readable xlsx workbook: {}", why);
}

XmlElement::XmlElement(const char* qualified_name, const char** attributes)
    : name(local_name(qualified_name)), attributes_(attributes) {}

std::string_view XmlElement::operator[](std::string_view attribute) const {
  for (const auto* pair = attributes_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute) return pair[1];
  }
  return {};
}

Package::Package(std::FILE* file)
    : archive_(open_archive(file), &unzClose), parser_(nullptr, &XML_ParserFree) {
  if (!archive_) refuse_workbook("it is cut short, or is no zip archive");
}

// An exception must not pass through the parser, which is C.
template <class Work>
void Package::call_handler(void* self, const Work& work) {
  auto& package = *static_cast<Package*>(self);
  if (package.thrown_) return;
  try {
    work(package);
  } catch (...) {
    package.thrown_ = std::current_exception();
    XML_StopParser(package.parser_.get(), XML_FALSE);
  }
}

void Package::begin(const std::string& part, XmlHandler& handler) {
  part_ = shorten(part);
  unz_file_info64 entry{};
  if (unzLocateFile(archive_.get(), part.c_str(), kAnyLetterCase) != UNZ_OK ||
      unzGetCurrentFileInfo64(archive_.get(), &entry, nullptr, 0, nullptr, 0, nullptr, 0) !=
          UNZ_OK ||
      unzOpenCurrentFile(archive_.get()) != UNZ_OK) {
    refuse_workbook(fmt::format("it has no part {}; save it as .xlsx or as CSV", part_));
  }
  // No more than the declared size is ever unpacked.
  const auto size = entry.uncompressed_size;
  if (size > limits::kUnpackedSheetBytes ||
      (size > limits::kRowBytes && size / kGreatestPacking > entry.compressed_size)) {
    refuse("the workbook's part {} unpacks from {} bytes to {}, which is past the limit", part_,
           entry.compressed_size, size);
  }
  handler_ = &handler;
  bytes_in_row_ = 0;
  parser_.reset(XML_ParserCreate(nullptr));
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(
      parser_.get(), [](void* self, const char* name, const char** attributes) {
        call_handler(self, [&](Package& package) { package.handler_->open({name, attributes}); });
      });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
    call_handler(self, [&](Package& package) {
      if (package.handler_->close(local_name(name))) package.bytes_in_row_ = 0;
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
    call_handler(self,
                 [&](Package& package) { package.handler_->characters({text, text + length}); });
  });
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*,
                                                   const char*, int) {
    call_handler(self, [](Package& package) { refuse_workbook(package.part_ + " has a DOCTYPE"); });
  });
}

bool Package::advance() {
  if (!parser_) return false;
  // The parser starts an unfinished tag anew with each chunk, so chunks grow while a row lasts.
  const auto wanted = static_cast<int>(std::max(kChunkBytes, bytes_in_row_));
  auto* buffer = XML_GetBuffer(parser_.get(), wanted);
  if (buffer == nullptr) throw std::bad_alloc();
  const int bytes = unzReadCurrentFile(archive_.get(), buffer, static_cast<unsigned>(wanted));
  if (bytes < 0 || (bytes == 0 && unzCloseCurrentFile(archive_.get()) != UNZ_OK)) {
    refuse_workbook(part_ + " is damaged");
  }
  bytes_in_row_ += static_cast<std::size_t>(bytes);
  if (XML_ParseBuffer(parser_.get(), bytes, bytes == 0 ? 1 : 0) != XML_STATUS_OK) {
    if (thrown_) std::rethrow_exception(thrown_);
    refuse_workbook(fmt::format("{}: {}", part_, XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }
  if (bytes_in_row_ >= limits::kRowBytes) {
    refuse("the workbook's part {} has a row or an entry longer than the limit of {} MiB", part_,
           limits::kRowBytes / limits::kMiB);
  }
  if (bytes == 0) parser_.reset();
  return true;
}

void Package::read(const std::string& part, XmlHandler& handler) {
  begin(part, handler);
  while (advance()) continue;
}

}  // namespace flow::tables
