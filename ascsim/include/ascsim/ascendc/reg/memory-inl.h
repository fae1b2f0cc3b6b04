// The loads and stores. memory.h includes this twice: for their current and their former names.

#define ASCSIM_LOAD ASCSIM_SPELLING(LoadAlign, DataCopy)
#define ASCSIM_STORE ASCSIM_SPELLING(StoreAlign, DataCopy)
#define ASCSIM_LOAD_UNALIGNED ASCSIM_SPELLING(LoadUnAlign, DataCopyUnAlign)

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
sim::IfVector<U> ASCSIM_LOAD(U& dstReg, T* srcAddr, ASCSIM_SITE) {
  sim::load_one<dist>(ASCSIM_CALL, dstReg, srcAddr);
}

template <typename T = DefaultType, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM,
          typename U>
sim::IfVector<U> ASCSIM_LOAD(U& dstReg, T*& srcAddr, int32_t postUpdateStride, ASCSIM_SITE) {
  sim::load_one<dist>(ASCSIM_CALL, dstReg, sim::stepped<postMode>(srcAddr, postUpdateStride));
}

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
sim::IfVector<U> ASCSIM_LOAD(U& dstReg, T* srcAddr, AddrReg offset, ASCSIM_SITE) {
  sim::load_one<dist>(ASCSIM_CALL, dstReg, sim::offset_by(srcAddr, offset));
}

template <typename T = DefaultType, LoadDist dist, typename U>
void ASCSIM_LOAD(U& dstReg0, U& dstReg1, T* srcAddr, ASCSIM_SITE) {
  sim::load_two<dist>(ASCSIM_CALL, dstReg0, dstReg1, srcAddr);
}

template <typename T = DefaultType, PostLiteral postMode, LoadDist dist, typename U>
void ASCSIM_LOAD(U& dstReg0, U& dstReg1, T*& srcAddr, int32_t postUpdateStride, ASCSIM_SITE) {
  sim::load_two<dist>(ASCSIM_CALL, dstReg0, dstReg1,
                      sim::stepped<postMode>(srcAddr, postUpdateStride));
}

template <typename T = DefaultType, LoadDist dist, typename U>
void ASCSIM_LOAD(U& dstReg0, U& dstReg1, T* srcAddr, AddrReg offset, ASCSIM_SITE) {
  sim::load_two<dist>(ASCSIM_CALL, dstReg0, dstReg1, sim::offset_by(srcAddr, offset));
}

template <typename T = DefaultType, DataCopyMode dataMode, typename U>
void ASCSIM_LOAD(U& dstReg, T* srcAddr, uint32_t dataBlockStride, MaskReg& mask, ASCSIM_SITE) {
  sim::load_blocks(ASCSIM_CALL, sizeof(sim::Actual<T, U>), dstReg.reg[0], srcAddr, dataBlockStride,
                   mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, typename U>
void ASCSIM_LOAD(U& dstReg, T*& srcAddr, uint32_t dataBlockStride, uint32_t repeatStride,
                 MaskReg& mask, ASCSIM_SITE) {
  T* const address = sim::stepped<postMode>(srcAddr, repeatStride * (32 / sizeof(T)));
  ASCSIM_LOAD<T, dataMode>(dstReg, address, dataBlockStride, mask, site);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
void ASCSIM_STORE(T* dstAddr, U& srcReg, MaskReg& mask, ASCSIM_SITE) {
  sim::store_one<dist>(ASCSIM_CALL, dstAddr, srcReg, mask);
}

template <typename T = DefaultType, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM,
          typename U>
void ASCSIM_STORE(T*& dstAddr, U& srcReg, int32_t postUpdateStride, MaskReg& mask, ASCSIM_SITE) {
  sim::store_one<dist>(ASCSIM_CALL, sim::stepped<postMode>(dstAddr, postUpdateStride), srcReg,
                       mask);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
void ASCSIM_STORE(T* dstAddr, U& srcReg, AddrReg offset, MaskReg& mask, ASCSIM_SITE) {
  sim::store_one<dist>(ASCSIM_CALL, sim::offset_by(dstAddr, offset), srcReg, mask);
}

template <typename T = DefaultType, StoreDist dist, typename U>
void ASCSIM_STORE(T* dstAddr, U& srcReg0, U& srcReg1, MaskReg& /*ignored*/, ASCSIM_SITE) {
  sim::store_two<dist>(ASCSIM_CALL, dstAddr, srcReg0, srcReg1);
}

template <typename T = DefaultType, StoreDist dist, typename U>
void ASCSIM_STORE(T* dstAddr, U& srcReg0, U& srcReg1, AddrReg offset, MaskReg& /*ignored*/,
                  ASCSIM_SITE) {
  sim::store_two<dist>(ASCSIM_CALL, sim::offset_by(dstAddr, offset), srcReg0, srcReg1);
}

template <typename T = DefaultType, DataCopyMode dataMode, typename U>
void ASCSIM_STORE(T* dstAddr, U& srcReg, uint32_t dataBlockStride, MaskReg& mask, ASCSIM_SITE) {
  sim::store_blocks(ASCSIM_CALL, sizeof(sim::Actual<T, U>), dstAddr, srcReg.reg[0], dataBlockStride,
                    mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, typename U>
void ASCSIM_STORE(T*& dstAddr, U& srcReg, uint32_t dataBlockStride, uint32_t repeatStride,
                  MaskReg& mask, ASCSIM_SITE) {
  T* const address = sim::stepped<postMode>(dstAddr, repeatStride * (32 / sizeof(T)));
  ASCSIM_STORE<T, dataMode>(address, srcReg, dataBlockStride, mask, site);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void ASCSIM_LOAD(MaskReg& mask, T* srcAddr, AddrReg offset = {}, ASCSIM_SITE) {
  static_assert(dist != MaskDist::DIST_PACK, "DIST_PACK is for stores");
  sim::load_mask(ASCSIM_CALL, static_cast<sim::Pattern>(dist), mask,
                 sim::offset_by(srcAddr, offset));
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
void ASCSIM_LOAD(MaskReg& mask, T*& srcAddr, int32_t offset, ASCSIM_SITE) {
  ASCSIM_LOAD<T, dist>(mask, sim::stepped<postMode>(srcAddr, offset), {}, site);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void ASCSIM_STORE(T* dstAddr, MaskReg& mask, AddrReg offset = {}, ASCSIM_SITE) {
  static_assert(dist == MaskDist::DIST_NORM || dist == MaskDist::DIST_PACK,
                "DIST_US and DIST_DS are for loads");
  sim::store_mask(ASCSIM_CALL, static_cast<sim::Pattern>(dist), sim::offset_by(dstAddr, offset),
                  mask);
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
void ASCSIM_STORE(T*& dstAddr, MaskReg& mask, int32_t offset, ASCSIM_SITE) {
  ASCSIM_STORE<T, dist>(sim::stepped<postMode>(dstAddr, offset), mask, {}, site);
}

template <typename T>
void ASCSIM_SPELLING(LoadUnAlignPre, DataCopyUnAlignPre)(UnalignRegForLoad& ureg, T* srcAddr,
                                                         ASCSIM_SITE) {
  sim::prime_unaligned(ASCSIM_CALL, ureg, srcAddr);
}

template <typename T = DefaultType, typename U>
void ASCSIM_LOAD_UNALIGNED(U& dstReg, UnalignRegForLoad& ureg, T* srcAddr, ASCSIM_SITE) {
  sim::load_any(ASCSIM_CALL, dstReg, ureg, srcAddr, U::REG_NUM * sim::vector_bytes / sizeof(T));
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U>
void ASCSIM_LOAD_UNALIGNED(U& dstReg, UnalignRegForLoad& ureg, T*& srcAddr,
                           uint32_t postUpdateStride, ASCSIM_SITE) {
  static_assert(postMode == PostLiteral::POST_MODE_UPDATE, "this call always moves the pointer");
  sim::load_any(ASCSIM_CALL, dstReg, ureg, sim::stepped<postMode>(srcAddr, postUpdateStride),
                postUpdateStride);
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U>
void ASCSIM_SPELLING(StoreUnAlign, DataCopyUnAlign)(T*& dstAddr, U& srcReg,
                                                    UnalignRegForStore& ureg,
                                                    uint32_t postUpdateStride, ASCSIM_SITE) {
  static_assert(postMode == PostLiteral::POST_MODE_UPDATE, "this call always moves the pointer");
  sim::store_any(ASCSIM_CALL, sim::stepped<postMode>(dstAddr, postUpdateStride), srcReg, ureg,
                 postUpdateStride);
}

// What Squeeze has kept, after all that it had kept before.
template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U>
sim::IfVector<U> ASCSIM_SPELLING(StoreUnAlign, DataCopyUnAlign)(T* dstAddr, U& srcReg,
                                                                UnalignRegForStore& ureg,
                                                                ASCSIM_SITE) {
  auto& [counted, stored] = sim::squeezed(ASCSIM_CALL);
  const int64_t before = std::exchange(stored, counted);
  sim::store_any(ASCSIM_CALL, dstAddr + before / sim::width_of<T>, srcReg, ureg,
                 (counted - before) / sizeof(T));
}

template <typename T>
void ASCSIM_SPELLING(StoreUnAlignPost, DataCopyUnAlignPost)(T* dstAddr, UnalignRegForStore& ureg,
                                                            ASCSIM_SITE) {
  sim::finish_unaligned(ASCSIM_CALL, dstAddr + sim::squeezed(ASCSIM_CALL).stored / sim::width_of<T>,
                        ureg);
}

template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>
void ASCSIM_SPELLING(StoreUnAlignPost, DataCopyUnAlignPost)(T*& dstAddr, UnalignRegForStore& ureg,
                                                            int32_t postUpdateStride, ASCSIM_SITE) {
  sim::finish_unaligned(ASCSIM_CALL, sim::stepped<postMode>(dstAddr, postUpdateStride), ureg);
}

template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3,
          typename T4>
void ASCSIM_SPELLING(Gather, DataCopyGather)(T3& dstReg, T1* baseAddr, T4& index, MaskReg& mask,
                                             ASCSIM_SITE) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may be dstReg.
  const T4 indices = index;
  for (int i = 0; i < T3::REG_NUM; ++i) {
    sim::gather(ASCSIM_CALL, sim::indexing<T1, T3, T4>(i), dstReg.reg[i], baseAddr, indices.reg[0],
                mask);
  }
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void ASCSIM_SPELLING(Scatter, DataCopyScatter)(T* baseAddr, S& srcReg, V& index, MaskReg& mask,
                                               ASCSIM_SITE) {
  for (int i = 0; i < S::REG_NUM; ++i) {
    sim::scatter(ASCSIM_CALL, sim::indexing<T, S, V>(i), baseAddr, srcReg.reg[i], index.reg[0],
                 mask);
  }
}

#undef ASCSIM_LOAD
#undef ASCSIM_STORE
#undef ASCSIM_LOAD_UNALIGNED
