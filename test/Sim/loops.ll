; What the lanes and waves of a loop see of each other.

; Lane l leaves after trip l, and keeps what it loaded then while the others go on.
; RUN: sim-run %s gfx1201 kernel=early_exit block=6 show=1 iota:64 zeros:6 | FileCheck %s --check-prefix=EXIT
; EXIT: {{^}}100 110 120 130 140 150{{$}}
define amdgpu_kernel void @early_exit(ptr %in, ptr %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %trip = phi i32 [0, %entry], [%next, %loop]
  %p = getelementptr [10 x i32], ptr %in, i32 %trip
  %loaded = load i32, ptr %p
  %kept = add i32 %loaded, 100
  %next = add i32 %trip, 1
  %again = icmp ult i32 %trip, %lane
  br i1 %again, label %loop, label %end
end:
  %to = getelementptr i32, ptr %out, i32 %lane
  store i32 %kept, ptr %to
  ret void
}

; Odd lanes skip the rest of each trip, but do not start the next one alone: each of the three
; ballots at the top has all four lanes.
; RUN: sim-run %s gfx1201 kernel=continue block=4 show=0 zeros:4 | FileCheck %s --check-prefix=CONTINUE
; CONTINUE: {{^}}45 45 45 45{{$}}
define amdgpu_kernel void @continue(ptr %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br label %top
top:
  %trip = phi i32 [0, %entry], [%next, %body], [%next, %rest]
  %sum = phi i32 [0, %entry], [%more, %body], [%more, %rest]
  %done = icmp eq i32 %trip, 3
  br i1 %done, label %end, label %body
body:
  %lanes = call i32 @llvm.amdgcn.ballot(i1 true)
  %more = add i32 %sum, %lanes
  %next = add i32 %trip, 1
  br i1 %odd, label %top, label %rest
rest:
  br label %top
end:
  %to = getelementptr i32, ptr %out, i32 %lane
  store i32 %sum, ptr %to
  ret void
}

; The first wave spins until the second has set the flag.
; RUN: sim-run %s gfx1201 kernel=spin block=64 show=0 zeros:1 | FileCheck %s --check-prefix=SPIN
; SPIN: {{^}}32{{$}}
define amdgpu_kernel void @spin(ptr %flag) {
entry:
  %wave = call i32 @llvm.amdgcn.wave.id()
  %old = atomicrmw add ptr %flag, i32 %wave monotonic
  br label %loop
loop:
  %seen = load atomic i32, ptr %flag monotonic, align 4
  %unset = icmp eq i32 %seen, 0
  br i1 %unset, label %loop, label %end
end:
  ret void
}
