#include "vm/store/store.h"

namespace flow {

Store::Transaction::Transaction(Store& store, sql::Access access)
    : store_(store), outermost_(!store.in_transaction_) {
  if (outermost_) store_.database_->begin(access);
  store_.in_transaction_ = true;
}

Store::Transaction::~Transaction() {
  if (!outermost_) return;
  store_.database_->roll_back();
  store_.notary_.abandon();
  store_.in_transaction_ = false;
  store_.uncommitted_programs_.clear();
}

void Store::Transaction::commit() {
  if (!outermost_) return;
  store_.notary_.seal();
  store_.database_->commit();
  store_.in_transaction_ = outermost_ = false;
  store_.programs_.merge(std::exchange(store_.uncommitted_programs_, {}));
}

}  // namespace flow
